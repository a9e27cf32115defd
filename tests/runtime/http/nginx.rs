//! A real nginx on the loopback, in a folder of its own. The download benchmark uses it too.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub struct Nginx {
    pub port: u16,
    process: Child,
    folder: TempDir,
}

/// One line of its log.
#[derive(Debug)]
pub struct Served {
    pub connection: u64,
    pub status: u16,
    pub body_bytes: u64,
    /// As in `GET /game.zip HTTP/1.1`.
    pub request: String,
}

impl Nginx {
    /// Serves `root`. `listen` goes after the port, and `directives` into the server's block.
    pub fn start(root: &Path, listen: &str, directives: &str) -> Self {
        // Another program may take the port before nginx does.
        let mut tries = (0..5).map(|_| Self::try_start(root, listen, directives));
        let mut last_error = String::new();
        let started = tries.find_map(|result| result.map_err(|error| last_error = error).ok());
        started.unwrap_or_else(|| panic!("nginx did not start: {last_error}"))
    }

    fn try_start(root: &Path, listen: &str, directives: &str) -> Result<Self, String> {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        let configuration = format!(
            "daemon off; master_process off; pid pid; error_log errors; events {{}}
            http {{
                {temporary}
                log_format own '$connection $status $body_bytes_sent $request';
                access_log served own;
                types {{ text/html html; }}
                default_type application/octet-stream;
                server {{ listen 127.0.0.1:{port} {listen}; root {root:?}; {directives} }}
            }}"
        );
        fs::write(folder.path().join("nginx.conf"), configuration).unwrap();
        let start = |program| {
            let mut command = Command::new(program);
            command.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "errors"]);
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        };
        let process = start("nginx").or_else(|_| start("/usr/sbin/nginx"));
        let process = process.expect("there is no nginx; `scripts/packages test` installs it");
        let mut nginx = Self { port, process, folder };
        // It writes that file once it has the port.
        while !(nginx.file("pid").exists() && TcpStream::connect(("127.0.0.1", port)).is_ok()) {
            if nginx.process.try_wait().unwrap().is_some() {
                return Err(fs::read_to_string(nginx.file("errors")).unwrap_or_default());
            }
            std::thread::yield_now();
        }
        Ok(nginx)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    /// The requests since the last call.
    pub fn take_log(&self) -> Vec<Served> {
        // It has one thread, so once it has hung up on this, it has logged all that it had answered before.
        let mut last = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        last.shutdown(std::net::Shutdown::Write).unwrap();
        let _ = std::io::copy(&mut last, &mut std::io::sink());
        let log = fs::read_to_string(self.file("served")).unwrap();
        fs::write(self.file("served"), "").unwrap();
        let parse = |line: &str| {
            let [connection, status, bytes, request] = Vec::from_iter(line.splitn(4, ' '))[..]
            else {
                panic!("{line}")
            };
            let (connection, status) = (connection.parse().unwrap(), status.parse().unwrap());
            Served {
                connection,
                status,
                body_bytes: bytes.parse().unwrap(),
                request: request.into(),
            }
        };
        log.lines().map(parse).collect()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
