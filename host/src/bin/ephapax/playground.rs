//! `ephapax playground`. The page is static files, and programs run in the browser: this only hands the files out.

use std::{
    borrow::Cow,
    collections::HashMap,
    fs,
    net::Ipv4Addr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use tiny_http::{Header, Method, Request, Response, ResponseBox, Server};

use crate::terminal::{Status, print};

/// The name and the bytes of each file that was in `host/page` when the command was built.
const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// The page's build puts a compressed copy, with this ending, beside each file.
const BROTLI: &str = ".br";

const NOT_BUILT_IN: &str = "\
this command was built without the playground's page, which takes Node 20 to build. In the source folder, run:

    (cd playground && npm ci && npm run build)

Then build or install the command again, or pass `--page playground/dist`.";

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = 8037)]
    port: u16,
    /// Serve the page that was built in this folder, in place of the built-in one
    #[arg(long, value_name = "FOLDER")]
    page: Option<PathBuf>,
}

/// Every file by its name. A request only ever selects one of these, so no path in it reaches the disk.
type Page = HashMap<String, Cow<'static, [u8]>>;

pub fn run(args: Args) -> Result<Status> {
    let page = match &args.page {
        Some(folder) => read(folder).with_context(|| format!("cannot read a built page from {}", folder.display()))?,
        None => BUILT_IN.iter().map(|&(name, bytes)| (name.into(), bytes.into())).collect(),
    };
    ensure!(!page.is_empty(), NOT_BUILT_IN);
    let server = Server::http((Ipv4Addr::LOCALHOST, args.port))
        .map_err(|error| anyhow!("cannot listen on port {}: {error}; choose another with --port", args.port))?;
    print(format!("The playground is at http://{}/ (Ctrl-C stops it)\n", server.server_addr()).as_bytes())?;
    for request in server.incoming_requests() {
        let response = answer(&page, &request);
        // A browser may hang up at any time.
        let _ = request.respond(response);
    }
    Ok(Status::Success)
}

fn read(folder: &Path) -> Result<Page> {
    let mut page = Page::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()).filter(|name| media_type(name).is_some()) {
            page.insert(name.into(), fs::read(&path)?.into());
        }
    }
    ensure!(page.contains_key("index.html"), "it has no index.html");
    Ok(page)
}

fn answer(page: &Page, request: &Request) -> ResponseBox {
    if !matches!(request.method(), Method::Get | Method::Head) {
        return Response::empty(405).boxed();
    }
    let name = match request.url().split('?').next().and_then(|path| path.strip_prefix('/')) {
        Some("") => "index.html",
        name => name.unwrap_or_default(),
    };
    let (Some(plain), Some(media)) = (page.get(name), media_type(name)) else {
        return Response::from_string("not found\n").with_status_code(404).boxed();
    };
    let compressed = page.get(&format!("{name}{BROTLI}")).filter(|_| accepts_brotli(request));
    let mut response = Response::from_data(&**compressed.unwrap_or(plain));
    let headers = [("Content-Type", media), ("Vary", "Accept-Encoding")];
    for (field, value) in headers.into_iter().chain(compressed.map(|_| ("Content-Encoding", "br"))) {
        response.add_header(Header::from_bytes(field, value).expect("these headers are ASCII"));
    }
    response.boxed()
}

fn accepts_brotli(request: &Request) -> bool {
    let accepted = request.headers().iter().filter(|header| header.field.equiv("Accept-Encoding"));
    accepted.flat_map(|header| header.value.as_str().split(',')).any(|coding| coding.trim() == "br")
}

fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.trim_end_matches(BROTLI).rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript",
        "css" => "text/css",
        "svg" => "image/svg+xml",
        "txt" => "text/plain; charset=utf-8",
        "wasm" => "application/wasm",
        _ => return None,
    })
}
