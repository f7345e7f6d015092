//! One request, in up to three attempts.

use super::{
    Event, Failure, Fault, Limit, Phase, Port, Request, Stop,
    response::{FailedAttempt, Reply},
};

const ATTEMPTS: u32 = 3;

/// Sends `request` until it has a reply. Its output limit may grow up to the phase's ceiling.
pub(super) async fn send(port: &Port, mut request: Request, phase: &Phase) -> Result<Reply, Stop> {
    let bytes = request.size();
    let ceiling = phase.policy.max_request_output_tokens;
    loop {
        port.adapted().apply_to(&mut request);
        while port.budget().must_wait(request.output_limit, phase.is_expendable) {
            port.give_way().await;
            port.adapted().apply_to(&mut request);
        }
        if phase.is_expendable && port.budget().has_only_money_for_answers() {
            return Err(Limit::Cost.into());
        }
        port.budget().reserve(bytes, request.output_limit)?;
        request.timeout_ms = port.budget().request_timeout_ms();
        request.time_left_ms = port.budget().time_left_ms();
        let response = port.send(request.clone()).await;
        let billed = port.budget().billing.bill_parsed(&response);
        port.budget().record(billed, bytes, request.output_limit);
        if phase.watches_the_provider && port.adapted().learn(&request, &response) {
            port.budget().forgive(bytes);
            port.tell(Event::Adapting(response.fault().unwrap_or(Fault::Empty))).await;
            continue;
        }
        let judged = response.into_reply(request.output_limit, phase.scrutiny);
        let FailedAttempt { fault, may_retry, provider } = match judged {
            Ok(reply) => {
                port.tell(Event::Replied(reply.completion.calls.len())).await;
                return Ok(reply);
            }
            Err(failed) => failed,
        };
        if !may_retry {
            return Err(Failure::Refused(fault).into());
        }
        if request.attempt == ATTEMPTS {
            return Err(Failure::OutOfAttempts(fault).into());
        }
        if fault == Fault::Cut {
            request.output_limit = request.output_limit.saturating_mul(2).min(ceiling);
        }
        if let Some(provider) = provider
            && !request.avoided_providers.contains(&provider)
        {
            request.avoided_providers.push(provider);
        }
        request.attempt += 1;
        port.tell(Event::Retrying(fault)).await;
    }
}
