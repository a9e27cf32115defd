//! A proxy on the loopback that stands in for a distant server: all its connections share one line's speed,
//! and every byte is late by half a round trip. It has no slow start, and loses nothing.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// A connection books the line this far ahead, so that a late wake-up leaves no gap in it.
const QUEUE: Duration = Duration::from_millis(8);

#[derive(Clone, Copy)]
pub struct Link {
    pub round_trip: Duration,
    pub megabits: f64,
}

impl Link {
    /// Gives the port that leads to `port`. It serves until the program ends.
    pub fn to(self, port: u16) -> u16 {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let own = listener.local_addr().unwrap().port();
        let [up, down] = [(); 2].map(|()| Arc::new(Mutex::new(Instant::now())));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                // The handshake takes a round trip.
                let opens = Instant::now() + self.round_trip;
                self.forward(client.try_clone().unwrap(), server.try_clone().unwrap(), &up, opens);
                self.forward(server, client, &down, opens);
            }
        });
        own
    }

    fn forward(
        self,
        mut from: TcpStream,
        mut to: TcpStream,
        line: &Arc<Mutex<Instant>>,
        opens: Instant,
    ) {
        let (line, (sender, receiver)) = (line.clone(), mpsc::channel::<(Instant, Vec<u8>)>());
        let wait_until =
            |time: Instant| thread::sleep(time.saturating_duration_since(Instant::now()));
        to.set_nodelay(true).unwrap();
        thread::spawn(move || {
            let mut buffer = vec![0; (self.megabits as usize * 160).clamp(1500, 64 << 10)];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                wait_until(opens);
                let mut free_at = line.lock().unwrap();
                let time = Duration::from_secs_f64(count as f64 * 8.0 / (self.megabits * 1e6));
                let sent = Instant::now().max(*free_at) + time;
                *free_at = sent;
                drop(free_at);
                if sender.send((sent + self.round_trip / 2, buffer[..count].into())).is_err() {
                    break;
                }
                wait_until(sent - QUEUE);
            }
        });
        thread::spawn(move || {
            let _ = receiver.into_iter().try_for_each(|(due, bytes)| {
                wait_until(due);
                to.write_all(&bytes)
            });
            let _ = to.shutdown(Shutdown::Both);
        });
    }
}
