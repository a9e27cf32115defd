//! Serves a folder on the loopback, for `scripts/web`.

use std::io::{Error, ErrorKind};
use std::net::Ipv4Addr;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CACHE_CONTROL;
use axum::middleware::map_response;
use axum::response::Response;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

/// The same in each run where it is free, since the browser's storage goes by the port.
const PORT: u16 = 8080;

fn main() -> std::io::Result<()> {
    let usage = || Error::new(ErrorKind::InvalidInput, "usage: serve FOLDER");
    let folder = std::env::args_os().nth(1).ok_or_else(usage)?;
    let files = Router::new().fallback_service(ServeDir::new(folder)).layer(map_response(uncached));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, PORT)).await {
            Ok(listener) => listener,
            Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
        };
        println!("Open http://{}/ in a browser. Ctrl-C stops the server.", listener.local_addr()?);
        // Otherwise each small file waits 40 ms for an acknowledgement.
        axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), files).await
    })
}

/// The browser would otherwise go on playing the last build.
async fn uncached(mut response: Response) -> Response {
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}
