//! A GitHub App: its identity, the tokens of its installations, and its registration.

mod needs;
mod registration;

use std::sync::OnceLock;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use rustls_pki_types::{PrivateKeyDer, pem::PemObject};
use serde::Deserialize;
use serde_json::json;

use self::needs::Grants;
pub use self::{
    needs::AppProblem,
    registration::{AppCredentials, Registration},
};
use super::{GitHub, GitHubError, Repository, client::api_address, identity::Account};

/// It has no `Debug`, which would show the key.
pub struct App {
    /// A client without a token, whose connections the others share.
    api: GitHub,
    id: u64,
    key: RsaKeyPair,
    slug: OnceLock<String>,
}

#[derive(Deserialize)]
struct Description {
    id: u64,
    slug: String,
    #[serde(flatten)]
    grants: Grants,
}

impl App {
    /// It contacts nothing. In `private_key`, a written `\n` stands for a line break.
    pub fn new(api_url: &str, id: u64, private_key: &str) -> Result<Self, GitHubError> {
        let pem = private_key.trim().replace("\\n", "\n");
        let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            _ => None,
        };
        let api = GitHub::new(api_address(api_url)?, String::new(), |_| ());
        Ok(Self { api, id, key: key.ok_or(GitHubError::BadPrivateKey)?, slug: OnceLock::new() })
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// `None` until GitHub has been reached.
    pub fn known_slug(&self) -> Option<&str> {
        self.slug.get().map(String::as_str)
    }

    /// A client that is good for an hour, and for this one repository.
    pub fn connect(
        &self,
        installation: u64,
        repository: &Repository,
    ) -> Result<GitHub, GitHubError> {
        #[derive(Deserialize)]
        struct Minted {
            token: String,
        }
        let account = match self.known_slug() {
            Some(slug) => Account::of_app(slug),
            None => Account::of_app(&self.describe()?.slug),
        };
        let path = format!("/app/installations/{installation}/access_tokens");
        let scope = json!({"repositories": [repository.name]});
        match self.as_itself()?.post(&path, Some(&scope)) {
            Ok(Minted { token }) => Ok(self.api.with_token(token, Some(account))),
            Err(
                GitHubError::Forbidden { .. }
                | GitHubError::NotFound(_)
                | GitHubError::Refused { status: 422, .. },
            ) => Err(GitHubError::NotInstalled(repository.to_string())),
            Err(error) => Err(as_error_of_app(error)),
        }
    }

    /// What keeps the App or one of its installations from reviewing.
    pub fn problems(&self) -> Result<Vec<AppProblem>, GitHubError> {
        let description = self.describe()?;
        let installations: Vec<_> =
            self.as_itself()?.list("/app/installations", None).map_err(as_error_of_app)?;
        Ok(needs::problems(&description.grants, &installations))
    }

    fn describe(&self) -> Result<Description, GitHubError> {
        let description: Description = self.as_itself()?.get("/app").map_err(as_error_of_app)?;
        if description.id != self.id {
            return Err(GitHubError::BadApp);
        }
        self.slug.get_or_init(|| description.slug.clone());
        Ok(description)
    }

    /// A client with a JSON Web Token. It is dated back a minute, in case the clocks differ.
    fn as_itself(&self) -> Result<GitHub, GitHubError> {
        let issued_at = jiff::Timestamp::now().as_second() - 60;
        let header = json!({"alg": "RS256", "typ": "JWT"});
        let claims = json!({"iat": issued_at, "exp": issued_at + 600, "iss": self.id.to_string()});
        let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let signed = parts.join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| GitHubError::BadPrivateKey)?;
        let token = format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature));
        Ok(self.api.with_token(token, None))
    }
}

fn as_error_of_app(error: GitHubError) -> GitHubError {
    match error {
        GitHubError::BadToken | GitHubError::NotFound(_) => GitHubError::BadApp,
        other => other,
    }
}
