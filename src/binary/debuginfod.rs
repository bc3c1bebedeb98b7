//! A client of debuginfod servers.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prec_kernel_abi::side_band::BuildId;

use super::cache;
use super::elf::Elf;
use super::notices::Notices;
use super::search::search;
use crate::units::{items, size_text};
use crate::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server may have to unpack a package before it answers.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(90);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(900);
const MAX_DOWNLOAD_SIZE: u64 = 16 << 30;

/// The servers to ask, and where to keep what they send.
#[derive(Clone, Debug)]
pub(crate) struct Debuginfod {
    urls: Vec<String>,
    /// Whether the list asks, as Fedora's does, that files be checked against their signatures.
    wants_signatures: bool,
    cache: PathBuf,
}

impl Debuginfod {
    /// The servers in `urls`, or else in `DEBUGINFOD_URLS`, with the cache that gdb uses too.
    pub fn from_environment(urls: Option<&str>) -> Result<Self> {
        let list = urls.map(str::to_owned).or_else(|| std::env::var("DEBUGINFOD_URLS").ok());
        let list = list.unwrap_or_default();
        let (policies, urls): (Vec<_>, Vec<_>) =
            items(&list).partition(|it| it.starts_with("ima:"));
        let wants_signatures = policies.contains(&"ima:enforcing");
        let urls: Vec<_> = urls.iter().map(|url| url.trim_end_matches('/').to_owned()).collect();
        if urls.is_empty() {
            return Err(Error::usage("no debuginfod server is named").remedy("set DEBUGINFOD_URLS"));
        }
        if let Some(url) =
            urls.iter().find(|url| !url.starts_with("http://") && !url.starts_with("https://"))
        {
            return Err(Error::usage(format!("`{url}` is not the URL of a debuginfod server"))
                .remedy("start it with http:// or https://"));
        }
        let cache = cache::path_variable("DEBUGINFOD_CACHE_PATH")
            .or_else(|| Some(cache::user_cache()?.join("debuginfod_client")))
            .ok_or_else(|| {
                Error::usage("downloads have no directory to go to")
                    .remedy("set HOME or DEBUGINFOD_CACHE_PATH")
            })?;
        Ok(Self { urls, wants_signatures, cache })
    }
}

struct Server {
    url: String,
    /// So that a dead server costs one timeout, not one for each file.
    unreachable: AtomicBool,
}

impl Server {
    /// The URL without the password that it may hold.
    fn name(&self) -> String {
        match self.url.split_once("://").zip(self.url.rsplit_once('@')) {
            Some(((scheme, _), (_, place))) => format!("{scheme}://{place}"),
            None => self.url.clone(),
        }
    }
}

pub(super) struct Client {
    servers: Vec<Server>,
    wants_signatures: bool,
    cache: PathBuf,
    agent: ureq::Agent,
}

impl Client {
    pub fn new(Debuginfod { urls, wants_signatures, cache }: Debuginfod) -> Self {
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange; the files are public"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("prec/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_recv_body(Some(DOWNLOAD_TIMEOUT));
        let servers = urls.into_iter().map(|url| Server { url, unreachable: false.into() });
        Self { servers: servers.collect(), wants_signatures, cache, agent: config.build().into() }
    }

    /// `artifact` is `executable` or `debuginfo`.
    pub fn fetch(&self, id: &BuildId, artifact: &str, notices: &Notices) -> Option<Elf> {
        let path = self.cache.join(id.to_string()).join(artifact);
        search([path.clone()], |elf| elf.lacks_build_id(id)).or_else(|| {
            if self.wants_signatures {
                let cause = "the debuginfod setting has ima:enforcing, but prec checks only the \
                             build ids of downloads, not their signatures";
                notices.add("ima".to_owned(), Error::new(ErrorKind::Unsupported, cause));
            }
            self.servers.iter().find_map(|server| {
                self.download(server, id, artifact, &path).unwrap_or_else(|error| {
                    notices.add(error.to_string(), error);
                    None
                })
            })
        })
    }

    fn download(
        &self,
        server: &Server,
        id: &BuildId,
        artifact: &str,
        path: &Path,
    ) -> Result<Option<Elf>> {
        if server.unreachable.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let name = server.name();
        let failure =
            |what| Error::new(ErrorKind::Other, format!("the debuginfod server {name} {what}"));
        log::info!("asking {name} for the {artifact} of {id}");
        let response =
            match self.agent.get(format!("{}/buildid/{id}/{artifact}", server.url)).call() {
                Ok(response) => response,
                Err(ureq::Error::StatusCode(404)) => return Ok(None),
                Err(ureq::Error::StatusCode(status)) => {
                    return Err(failure(format!("answers with status {status}")));
                }
                Err(error) => {
                    server.unreachable.store(true, Ordering::Relaxed);
                    return Err(failure(format!("cannot be reached: {error}")));
                }
            };
        if response.body().content_length().is_some_and(|size| size > MAX_DOWNLOAD_SIZE) {
            let limit = size_text(MAX_DOWNLOAD_SIZE);
            return Err(failure(format!(
                "offers more than the limit of {limit} for build id {id}"
            )));
        }
        let mut body = response.into_body().into_with_config().limit(MAX_DOWNLOAD_SIZE).reader();
        let mut entry =
            cache::new_entry(path).map_err(|error| Error::file("create", path, error))?;
        io::copy(&mut body, &mut entry.file)
            .map_err(|error| Error::io(format_args!("download {id} from {name}"), error))?;
        let elf = Elf::of_file(path, &entry.file).ok().filter(|elf| elf.has_build_id(id));
        let elf = elf.ok_or_else(|| {
            failure(format!("sent another file for build id {id}, which is not used"))
        })?;
        entry.publish().map_err(|error| Error::file("create", path, error))?;
        Ok(Some(elf))
    }
}
