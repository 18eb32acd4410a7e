//! Asks a Chat Completions or Anthropic Messages server for a summary.

use std::net::IpAddr;
use std::sync::Arc;

use serde_json::{Value, json};
use smart_compaction::{ModelChoice, ModelError, Reply, Request, Usage};
use ureq::http::{HeaderMap, Uri};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use crate::arguments::{self, Api, set};
use crate::failure::Failure;
use crate::key::Key;
use crate::{console, stream};

const MAX_REPLY_BYTES: u64 = 16 << 20;

pub(crate) struct Server {
    agent: Agent,
    endpoint: String,
    api: Api,
    names: Vec<String>,
    key: Key,
    /// Every Chat Completions server knows `max_tokens`, but OpenAI's newer models refuse it.
    output_key: &'static str,
}

impl Server {
    pub(crate) fn new(model: arguments::Model) -> Result<Option<Self>, Failure> {
        let Some(url) = model.url else { return Ok(None) };
        // rustls prefers aws-lc for its post-quantum key exchange, but that takes minutes to build.
        #[allow(deprecated)]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let agent = Agent::config_builder()
            .timeout_global(Some(model.timeout))
            .http_status_as_error(false)
            // A redirect would take the conversation and the key to an address that the user did not name.
            .max_redirects(0)
            // A kept connection may be closed by the server during a back-off.
            .max_idle_connections(0)
            .proxy(Proxy::try_from_env().filter(|_| !is_loopback(&url)))
            .tls_config(tls.build())
            .user_agent(concat!("smart-compaction/", env!("CARGO_PKG_VERSION")))
            .build()
            .new_agent();
        let (endpoint, key) = (endpoint(&url, model.api), Key::from_environment()?);
        Ok(Some(Self { agent, endpoint, api: model.api, names: model.names, key, output_key: "max_tokens" }))
    }

    pub(crate) fn has_fallback(&self) -> bool {
        self.names.len() > 1
    }

    /// Makes one attempt, after the wait that the request asks for.
    pub(crate) fn ask(&mut self, request: &Request) -> Result<Reply, ModelError> {
        let name = self.name(request.model()).to_owned();
        if !request.delay().is_zero() {
            console::with_progress("waiting before the next attempt", || std::thread::sleep(request.delay()));
        }
        console::with_progress(&format!("asking {name}"), || self.call(&name, request))
    }

    fn name(&self, choice: ModelChoice) -> &str {
        let name = match choice {
            ModelChoice::Conversation => self.names.last(),
            // The command has no settings to drop, so a third model may as well have this rung.
            ModelChoice::ChosenWithDefaults if self.names.len() > 2 => self.names.get(1),
            _ => self.names.first(),
        };
        name.map_or("", String::as_str)
    }

    fn call(&mut self, name: &str, request: &Request) -> Result<Reply, ModelError> {
        let (status, headers, body) = self.post(&self.body(name, request)).map_err(|cause| match cause {
            ureq::Error::Timeout(_) => ModelError::timeout(),
            cause => self.key.hide_in_error(&format!("no answer from the server: {cause}")).into(),
        })?;
        if (300..400).contains(&status) {
            return Err(ModelError::new(
                Some(status),
                "the server redirects, which is not followed; give the final address",
            ));
        }
        let is_success = (200..300).contains(&status);
        let json = serde_json::from_str(&body).ok().or_else(|| stream::joined(&body, self.api));
        if let Some(reply) = json.as_ref().filter(|_| is_success).and_then(|json| self.reply(json)) {
            return Ok(reply);
        }
        // In a stream the error comes last, after text that is no part of it.
        let inner_error = json.as_ref().filter(|_| is_success).and_then(error_in);
        let body = inner_error.map_or(body, |error| json!({"error": error}).to_string());
        let wants_other_key =
            status == 400 && body.contains("max_completion_tokens") && body.contains("not supported");
        if wants_other_key && self.api == Api::Chat && self.output_key == "max_tokens" {
            self.output_key = "max_completion_tokens";
            return self.call(name, request);
        }
        let error = ModelError::new(Some(status), &self.key.hide_in_error(&body));
        Err(error.with_headers(|name| headers.get(name)?.to_str().ok()))
    }

    fn body(&self, name: &str, request: &Request) -> Value {
        let user = json!({"role": "user", "content": request.prompt()});
        let limit = request.max_output_tokens();
        match self.api {
            Api::Chat => {
                let system = json!({"role": "system", "content": request.system()});
                json!({"model": name, "messages": [system, user], self.output_key: limit, "stream": false})
            }
            Api::Anthropic => {
                json!({"model": name, "system": request.system(), "messages": [user], "max_tokens": limit, "stream": false})
            }
        }
    }

    fn post(&self, body: &Value) -> Result<(u16, HeaderMap, String), ureq::Error> {
        let call = self.agent.post(&self.endpoint).content_type("application/json");
        let call = match self.api {
            Api::Chat => set(call, self.key.expose(), |call, key| {
                // Azure takes a key in a header of its own, and only an Entra token, which is a JWT, as a bearer.
                let is_azure_key = is_azure(&self.endpoint) && !key.starts_with("eyJ");
                if is_azure_key {
                    call.header("api-key", key)
                } else {
                    call.header("authorization", format!("Bearer {key}"))
                }
            }),
            Api::Anthropic => set(call, self.key.expose(), |call, key| call.header("x-api-key", key))
                .header("anthropic-version", "2023-06-01"),
        };
        let (head, mut body) = call.send(body.to_string())?.into_parts();
        let bytes = body.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        Ok((head.status.as_u16(), head.headers, String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// `None` where the body is no reply. Gateways send errors with status 200 too.
    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = &body["choices"][0];
        let (message, stop_reason, usage) = match self.api {
            Api::Chat => (&choice["message"], &choice["finish_reason"], Usage::openai_chat(body)),
            Api::Anthropic => (body, &body["stop_reason"], Usage::anthropic(body)),
        };
        let is_reply =
            if self.api == Api::Chat { message.is_object() } else { message["content"].is_array() };
        if !is_reply || error_in(body).is_some() {
            return None;
        }
        let blocks = || message["content"].as_array().into_iter().flatten();
        let texts =
            blocks().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str());
        let text: String = texts.chain(message["content"].as_str()).collect();
        let is_refusal = message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
        let stop_reason = if is_refusal { Some("refusal") } else { stop_reason.as_str() };
        let calls_a_tool = blocks().any(|block| block["type"] == "tool_use")
            || !message["tool_calls"][0].is_null()
            || message["function_call"].is_object();

        let reply = set(Reply::new(self.key.hide_in_reply(&text)), usage, Reply::with_usage);
        let reply =
            set(reply, stop_reason, |reply, reason| reply.with_stop_reason(&self.key.hide_in_reply(reason)));
        Some(if calls_a_tool { reply.with_tool_call() } else { reply })
    }
}

fn error_in(body: &Value) -> Option<&Value> {
    [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null())
}

fn endpoint(url: &Uri, api: Api) -> String {
    let url = url.to_string();
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let path = if api == Api::Chat { "chat/completions" } else { "messages" };
    format!("{}/{path}{query}", base.trim_end_matches('/'))
}

/// Behind a gateway, the path or the query still shows it.
fn is_azure(endpoint: &str) -> bool {
    let host = endpoint.parse::<Uri>().ok().and_then(|url| url.host().map(str::to_owned)).unwrap_or_default();
    [".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"].iter().any(|ending| host.ends_with(ending))
        || endpoint.contains("/openai/deployments/")
        || endpoint.contains("api-version=")
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
