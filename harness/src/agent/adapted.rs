//! What a review has learned from the provider's refusals, and applies to its later requests.

use retrial_wire::Adaptation;

use super::{ParsedResponse, Request};

/// Each kind of adaptation is made once, so a provider that is never content cannot cause a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Adapted {
    /// Whether the output limit goes by its other name.
    pub renames_output_limit: bool,
    /// The highest output limit that the model allows, if the provider has named it.
    pub highest_output_limit: Option<u64>,
}

impl Adapted {
    pub(super) fn apply_to(self, request: &mut Request) {
        request.adapted = self;
        request.output_limit = request.output_limit.min(self.highest_output_limit.unwrap_or(!0));
    }

    /// Takes up what `response` asks for. Returns whether `request` is worth sending again.
    pub(super) fn learn(&mut self, request: &Request, response: &ParsedResponse) -> bool {
        let error = response.completion().and_then(|completion| completion.error.as_ref());
        let Some(error) = error.filter(|_| response.status() == Some(400)) else { return false };
        // It goes by what the request was sent with, as another may have been refused meanwhile.
        match Adaptation::asked_for(&error.message, request.output_limit) {
            Some(Adaptation::OtherLimitName) if !request.adapted.renames_output_limit => {
                self.renames_output_limit = true;
            }
            Some(Adaptation::LowerLimit(most))
                if request.adapted.highest_output_limit.is_none() =>
            {
                self.highest_output_limit = Some(most);
            }
            _ => return false,
        }
        true
    }
}
