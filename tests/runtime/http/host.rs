//! A small web server on the loopback. It answers correctly, and then lets a test spoil the answer.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

type Fault = dyn FnMut(&Request, &mut Reply) + Send;

#[derive(Clone)]
pub struct Host {
    port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// By encoded path, with the ETag.
    files: HashMap<String, (Arc<[u8]>, String)>,
    fault: Option<Box<Fault>>,
    log: Vec<Request>,
    sent: usize,
    connections: usize,
    /// The replies that are held back now.
    hanging: usize,
    releases: usize,
    /// Over all replies, the byte at which one ends early, and how.
    interruption: Option<(usize, End)>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub target: String,
    /// By names in lower case.
    pub headers: HashMap<String, String>,
    /// What the right answer has of the file.
    pub range: Range<usize>,
    pub file: Arc<[u8]>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HashMap<&'static str, String>,
    pub body: Vec<u8>,
    pub framing: Framing,
    /// After so many bytes, those of the head included.
    pub end: Option<(usize, End)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length,
    Chunks,
    Close,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Cut,
    /// Until it is released, or the client leaves.
    Hang,
}

/// A reply as it goes out.
struct Answer {
    bytes: Vec<u8>,
    end: Option<(usize, End)>,
    closes: bool,
    /// Those so far.
    releases: usize,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let headers = HashMap::new();
        Self { status, headers, body: body.into(), framing: Framing::Length, end: None }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.insert(name, value.to_string());
        self
    }

    /// As a server does that has no ranges.
    pub fn ignore_range(&mut self, request: &Request) {
        if self.headers.remove("Content-Range").is_some() {
            (self.status, self.body) = (200, request.file.to_vec());
        }
    }

    /// As a server does that sends at most `most` bytes at a time.
    pub fn shorten_range(&mut self, request: &Request, most: usize) {
        if self.status == 206 && self.body.len() > most {
            let (start, length) = (request.range.start, request.file.len());
            self.body.truncate(most);
            self.headers
                .insert("Content-Range", format!("bytes {start}-{}/{length}", start + most - 1));
        }
    }

    fn on_the_wire(&self, is_head: bool) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} Whatever\r\n", self.status);
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        head += &match self.framing {
            Framing::Length => format!("Content-Length: {}\r\n\r\n", self.body.len()),
            Framing::Chunks => "Transfer-Encoding: chunked\r\n\r\n".into(),
            Framing::Close => "Connection: close\r\n\r\n".into(),
        };
        let chunk =
            |bytes: &[u8]| [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
        let body = match self.framing {
            _ if is_head => Vec::new(),
            Framing::Chunks => self.body.chunks(5000).chain([&[][..]]).flat_map(chunk).collect(),
            _ => self.body.clone(),
        };
        [head.into_bytes(), body].concat()
    }
}

impl Host {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let own = host.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                own.state.lock().connections += 1;
                let own = own.clone();
                std::thread::spawn(move || {
                    let _ = own.serve(&stream);
                    stream.shutdown(Shutdown::Both)
                });
            }
        });
        host
    }

    pub fn url(&self, target: &str) -> String {
        format!("http://127.0.0.1:{}/{target}", self.port)
    }

    pub fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        let etag = format!(
            "\"{:x}\"",
            bytes.iter().fold(7_u64, |sum, byte| sum.wrapping_mul(31) ^ u64::from(*byte))
        );
        self.state.lock().files.insert(format!("/{path}"), (bytes.into(), etag));
    }

    /// Takes the place of any earlier fault.
    pub fn spoil(&self, fault: impl FnMut(&Request, &mut Reply) + Send + 'static) {
        self.state.lock().fault = Some(Box::new(fault));
    }

    /// Hangs up on every request.
    pub fn go_offline(&self) {
        self.spoil(|_, reply| reply.end = Some((0, End::Cut)));
    }

    /// Ends the faults, and releases the replies that hang.
    pub fn mend(&self) {
        let mut state = self.state.lock();
        (state.fault, state.interruption) = (None, None);
        state.releases += 1;
    }

    /// Lets the replies go on that hang.
    pub fn release(&self) {
        self.state.lock().releases += 1;
    }

    /// Ends one reply once so many more bytes have been sent in all.
    pub fn interrupt_after(&self, bytes: usize, end: End) {
        let mut state = self.state.lock();
        state.interruption = Some((state.sent + bytes, end));
    }

    pub fn hanging(&self) -> usize {
        self.state.lock().hanging
    }

    pub fn connections(&self) -> usize {
        self.state.lock().connections
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().log.clone()
    }

    /// Heads included.
    pub fn bytes_sent(&self) -> usize {
        self.state.lock().sent
    }

    /// The requests and the bytes that `act` costs.
    pub fn cost_of(&self, act: impl FnOnce()) -> (usize, usize) {
        let before = (self.requests().len(), self.bytes_sent());
        act();
        (self.requests().len() - before.0, self.bytes_sent() - before.1)
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        loop {
            let lines = (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
            let Some(Answer { bytes, end, closes, releases }) = self.answer(lines.collect()) else {
                return Ok(());
            };
            let (first, rest) = bytes.split_at(end.map_or(bytes.len(), |(at, _)| at));
            let written = stream.write_all(first);
            match end {
                Some((_, End::Hang)) if self.hang(stream, releases) => {
                    self.state.lock().sent += rest.len();
                    stream.write_all(rest)?;
                }
                None if !closes => written?,
                _ => return Ok(()),
            }
        }
    }

    /// Until there have been more `releases`. Returns whether the client is still there.
    fn hang(&self, stream: &TcpStream, releases: usize) -> bool {
        let _ = stream.set_read_timeout(Some(Duration::from_millis(2)));
        let is_waiting = |kind| matches!(kind, io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut);
        let is_there = || stream.peek(&mut [0]).is_err_and(|error| is_waiting(error.kind()));
        while self.state.lock().releases == releases && is_there() {}
        self.state.lock().hanging -= 1;
        is_there() && stream.set_read_timeout(None).is_ok()
    }

    fn answer(&self, lines: Vec<String>) -> Option<Answer> {
        let [method, target, _] = Vec::from_iter(lines.first()?.split(' '))[..] else {
            return None;
        };
        let headers = lines[1..].iter().filter_map(|line| line.split_once(": "));
        let headers =
            HashMap::from_iter(headers.map(|(name, value)| (name.to_lowercase(), value.into())));
        let state = &mut *self.state.lock();
        let found = state.files.get(target.split('?').next()?).cloned();
        let file = found.as_ref().map_or(Arc::default(), |(file, _)| file.clone());
        let asked = headers.get("range").map(|range: &String| range_in(range, file.len()));
        let range = asked.clone().unwrap_or(0..file.len());
        let mut reply = match (found, asked) {
            (None, _) => Reply::new(404, "no such file"),
            (Some(_), Some(range)) if range.is_empty() => Reply::new(416, ""),
            (Some((_, etag)), Some(Range { start, end })) => Reply::new(206, &file[start..end])
                .with("ETag", etag)
                .with("Content-Range", format!("bytes {start}-{}/{}", end - 1, file.len())),
            (Some((_, etag)), None) => Reply::new(200, &*file).with("ETag", etag),
        };
        let request =
            Request { method: method.into(), target: target.into(), headers, range, file };
        state.fault.iter_mut().for_each(|fault| fault(&request, &mut reply));
        let bytes = reply.on_the_wire(method == "HEAD");
        let due = state.interruption.take_if(|(at, _)| *at < state.sent + bytes.len());
        let end = due.map(|(at, end)| (at - state.sent, end)).or(reply.end);
        let end = end.filter(|(at, _)| *at < bytes.len());
        state.sent += end.map_or(bytes.len(), |(at, _)| at);
        state.log.push(request);
        state.hanging += usize::from(end.is_some_and(|(_, end)| end == End::Hang));
        Some(Answer {
            bytes,
            end,
            closes: reply.framing == Framing::Close,
            releases: state.releases,
        })
    }
}

fn range_in(header: &str, length: usize) -> Range<usize> {
    let (first, last) = header.strip_prefix("bytes=").unwrap().split_once('-').unwrap();
    match (first.parse::<usize>(), last.parse::<usize>()) {
        (Ok(first), Ok(last)) => first..length.min(last + 1),
        (Ok(first), Err(_)) => first..length,
        (Err(_), last) => length.saturating_sub(last.unwrap())..length,
    }
}
