//! A static web server on the loopback, which can be slow, lose files and hold them back.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderName, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures::StreamExt;
use tokio::sync::watch;
use tower_http::services::ServeDir;

pub struct Host {
    address: SocketAddr,
    shared: Shared,
    _runtime: tokio::runtime::Runtime,
}

/// How it behaves. A path is named by any part of it.
#[derive(Clone, Default)]
pub struct Behaviour {
    /// Before each answer.
    pub latency: Duration,
    /// Of each answer.
    pub bytes_per_second: Option<f64>,
    pub missing: Vec<&'static str>,
    /// Their bodies stop after about so many bytes, for as long as they are listed.
    pub held: Vec<(&'static str, usize)>,
    pub ignores_ranges: bool,
    pub headers: Vec<(HeaderName, &'static str)>,
}

#[derive(Clone)]
struct Shared {
    behaviour: watch::Sender<Behaviour>,
    requests: Arc<Mutex<Vec<(Method, String)>>>,
}

impl Host {
    /// `files`, if any, is served under `/files`.
    pub fn start(site: &Path, files: Option<&Path>) -> Self {
        let shared = Shared { behaviour: watch::Sender::default(), requests: Arc::default() };
        let mut router = Router::new().fallback_service(ServeDir::new(site));
        if let Some(files) = files {
            router = router.nest_service("/files", ServeDir::new(files));
        }
        let router = router.layer(from_fn_with_state(shared.clone(), answer));
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        let listener =
            runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let address = listener.local_addr().unwrap();
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { address, shared, _runtime: runtime }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    pub fn change(&self, change: impl FnOnce(&mut Behaviour)) {
        self.shared.behaviour.send_modify(change);
    }

    /// How many there have been since they were last forgotten.
    pub fn count(&self, method: Method, part: &str) -> usize {
        let requests = self.shared.requests.lock().unwrap();
        requests.iter().filter(|(own, path)| *own == method && path.contains(part)).count()
    }

    pub fn forget_requests(&self) {
        self.shared.requests.lock().unwrap().clear();
    }
}

async fn answer(State(shared): State<Shared>, mut request: Request, next: Next) -> Response {
    let (path, behaviour) = (request.uri().path().to_owned(), shared.behaviour.borrow().clone());
    shared.requests.lock().unwrap().push((request.method().clone(), path.clone()));
    if !behaviour.latency.is_zero() {
        tokio::time::sleep(behaviour.latency).await;
    }
    if behaviour.missing.iter().any(|part| path.contains(part)) {
        return StatusCode::NOT_FOUND.into_response();
    }
    if behaviour.ignores_ranges {
        request.headers_mut().remove(header::RANGE);
    }
    let (mut head, body) = next.run(request).await.into_parts();
    if behaviour.ignores_ranges {
        head.headers.remove(header::ACCEPT_RANGES);
    }
    head.headers
        .extend(behaviour.headers.into_iter().map(|(name, it)| (name, it.parse().unwrap())));
    let mut sent = 0;
    let paced = body.into_data_stream().then(move |piece| {
        let (length, path) = (piece.as_ref().map_or(0, |it| it.len()), path.clone());
        let mut changes = shared.behaviour.subscribe();
        sent += length;
        async move {
            let is_held = |&(part, most): &(&str, usize)| path.contains(part) && sent > most;
            let _ = changes.wait_for(|now| !now.held.iter().any(is_held)).await.map(drop);
            if let Some(speed) = behaviour.bytes_per_second {
                tokio::time::sleep(Duration::from_secs_f64(length as f64 / speed)).await;
            }
            piece
        }
    });
    Response::from_parts(head, Body::from_stream(paced))
}
