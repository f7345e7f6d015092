//! The cassettes of VCR.py and of Ruby's VCR, as YAML or JSON.

use std::{io::Read, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{batch, review_in_answer};
use crate::{
    InputError,
    files::{Blocks, Source, Storage, limits, read_text},
    json::Outline,
    model::{
        ReviewStatus,
        capture::{Exchange, ExchangeTotals},
    },
    pattern::pattern,
    reading::{Detector, Emit, Holds, ReadCases, ReadOptions, Reader},
};

pub(crate) const READER: Reader = Reader {
    holds: Holds::CasesOfItsOwn,
    read_cases: ReadCases::EachFile(read),
    storage: Storage::FreeText,
    ..Reader::new("vcr_cassette", "VCR cassette", Detector::Signature(detect))
};

const LISTS: [&str; 2] = ["interactions", "http_interactions"];

fn detect(content: &[u8]) -> bool {
    let opens_as_yaml =
        pattern!(r"\A(?:\s*(?:---|#[^\n]*|version:[^\n]*)\s*)*\s*(?:http_)?interactions:\s+- ");
    let is_json = || {
        let outline = Outline::of(content);
        LISTS.iter().any(|list| outline.member(list).first().has("request"))
    };
    let mentions_list = memchr::memmem::find(&content[..content.len().min(1024)], b"interactions");
    mentions_list.is_some() && (opens_as_yaml.is_match(content) || is_json())
}

fn read(blocks: &Blocks, _: &ReadOptions, emit: Emit) -> Result<(), InputError> {
    let source = Source::load(blocks)?;
    let mut totals = ExchangeTotals::default();
    let exchanges = parse(&source.name, &String::from_utf8_lossy(source.bytes()))?;
    exchanges.iter().for_each(|exchange| totals.add(exchange));
    let mut review = totals.last_answer.as_deref().and_then(review_in_answer);
    // The last of several answers may be about one part of the change alone.
    if let Some(review) = review.as_mut().filter(|_| totals.answers > 1 || totals.lacks_an_answer())
    {
        review.status = ReviewStatus::Partial;
    }
    emit(batch(&READER, blocks, review, totals.usage));
    Ok(())
}

/// The exchanges of the cassette at `path`, or `None` if the file is of another kind.
pub fn exchanges(path: &Path) -> Result<Option<Vec<Exchange>>, InputError> {
    let text = read_text(path)?;
    detect(text.as_bytes()).then(|| parse(&path.display().to_string(), &text)).transpose()
}

fn parse(file: &str, text: &str) -> Result<Vec<Exchange>, InputError> {
    // The default budget is for small files. Its limits on aliases and depth stay.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        ignore_binary_tag_for_string: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: text.len() + 100,
            max_nodes: text.len() + 100,
            max_total_scalar_bytes: 4 * text.len(),
        },
    };
    let cassette: Value = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        InputError::new(file, format!("this cassette is not valid YAML: {error}"))
    })?;
    let interactions = LISTS.iter().find_map(|list| cassette[list].as_array());
    let read_one = |(number, interaction): (usize, &Value)| {
        let why = "it lacks a request or a status, or a body cannot be decoded; record it again";
        let fault = || InputError::new(file, why).at(format!("interaction {number}"));
        exchange(interaction).ok_or_else(fault)
    };
    (1..).zip(interactions.into_iter().flatten()).map(read_one).collect()
}

fn exchange(interaction: &Value) -> Option<Exchange> {
    let request = &interaction["request"];
    let response = &interaction["response"];
    let status = response["status"]["code"].as_u64().or(response["status_code"].as_u64())?;
    let (_, address) = request["uri"].as_str()?.split_once("://")?;
    let path = address.find('/').map_or("/", |start| &address[start..]);
    let headers = response["headers"].as_object().into_iter().flatten();
    let content_type = headers.filter(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let mut content_type =
        content_type.filter_map(|(_, value)| value[0].as_str().or(value.as_str()));
    Some(Exchange {
        method: request["method"].as_str()?.to_uppercase(),
        // A query may hold a key.
        path: path.split('?').next()?.to_owned(),
        request: body(request)?,
        status: status.try_into().ok()?,
        content_type: content_type.next().map(str::to_owned),
        response: body(response)?,
        ..Exchange::default()
    })
}

fn body(message: &Value) -> Option<String> {
    if let Some(parsed) = message.get("parsed_body") {
        return Some(parsed.to_string());
    }
    let body = &message["body"];
    let encoded = body["base64_string"].as_str();
    let texts = [&body["string"], body, &message["content"]];
    let text = encoded.or(texts.into_iter().find_map(Value::as_str)).unwrap_or_default();
    // YAML's `!!binary` is base64 too, and VCR uses it for any body that is not ASCII.
    let is_base64 = text.len() > 8 && pattern!(r"\A[A-Za-z0-9+/=\s]+\z").is_match(text.as_bytes());
    let decoded =
        is_base64.then(|| BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()));
    let Some(Ok(bytes)) = decoded else { return Some(text.to_owned()) };
    let mut decoder: Box<dyn Read> = match bytes[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::GzDecoder::new(&bytes[..])),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] if str::from_utf8(&bytes).is_err() => {
            Box::new(flate2::read::ZlibDecoder::new(&bytes[..]))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::new(&bytes[..]).ok()?),
        _ => {
            let mut headers = message["headers"].as_object().into_iter().flatten();
            let is_encoded = headers.any(|(name, _)| name.eq_ignore_ascii_case("content-encoding"));
            return String::from_utf8(bytes).ok().or((!is_encoded).then(|| text.to_owned()));
        }
    };
    let mut expanded = String::new();
    decoder.by_ref().take(limits::TEXT.0).read_to_string(&mut expanded).ok()?;
    Some(expanded)
}
