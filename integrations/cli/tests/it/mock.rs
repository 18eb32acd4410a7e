//! A model server on loopback that follows a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::Value;

/// A request's first line and headers, in lower case, and its body.
pub(crate) struct Seen {
    pub(crate) head: String,
    pub(crate) body: Value,
}

pub(crate) struct Mock {
    pub(crate) url: String,
    seen: Receiver<Seen>,
}

/// An HTTP response. Each of `headers` ends with CRLF.
pub(crate) fn response(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
        body.len()
    )
}

impl Mock {
    /// Answers each request with the next response, and repeats the last. An empty response never arrives.
    pub(crate) fn start(script: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (sender, seen) = mpsc::channel();
        thread::spawn(move || {
            let mut open = Vec::new();
            for (stream, response) in
                listener.incoming().zip(script.iter().chain(script.last().into_iter().cycle()))
            {
                let mut stream = stream.unwrap();
                sender.send(read(&stream)).unwrap();
                stream.write_all(response.as_bytes()).unwrap();
                open.push(stream);
            }
        });
        Self { url, seen }
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.try_iter().collect()
    }
}

fn read(stream: &TcpStream) -> Seen {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    Seen { body: serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap(), head }
}
