//! Lines in and out. A line that is no valid request is answered here.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

use super::failure::{Code, Failure};
use super::protocol::{Op, Outcome, Response, read_request};

pub(super) struct Connection<'a> {
    input: &'a mut dyn BufRead,
    output: &'a mut dyn Write,
    max_line_bytes: u64,
    /// Set when the input ends or either side fails. Nothing is read or written after that.
    ended: Option<io::Result<()>>,
}

impl<'a> Connection<'a> {
    pub(super) fn new(input: &'a mut dyn BufRead, output: &'a mut dyn Write, max_line_bytes: u64) -> Self {
        Self { input, output, max_line_bytes, ended: None }
    }

    /// The next valid request and its id; `None` once the connection has ended.
    pub(super) fn receive(&mut self) -> Option<(Value, Op)> {
        while self.ended.is_none() {
            match self.read() {
                Ok(Some((id, Ok(op)))) => return Some((id, op)),
                Ok(Some((id, Err(failure)))) => self.send(&id, Outcome::Error(failure)),
                Ok(None) => self.ended = Some(Ok(())),
                Err(cause) => self.ended = Some(Err(cause)),
            }
        }
        None
    }

    pub(super) fn send(&mut self, id: &Value, outcome: Outcome) {
        if self.ended.is_none()
            && let Err(cause) = self.write(&Response { id, outcome })
        {
            self.ended = Some(Err(cause));
        }
    }

    pub(super) fn close(self) -> io::Result<()> {
        self.ended.unwrap_or(Ok(()))
    }

    fn read(&mut self) -> io::Result<Option<(Value, Result<Op, Failure>)>> {
        let max = self.max_line_bytes;
        loop {
            let mut line = Vec::new();
            if (&mut self.input).take(max + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            if line.len() as u64 > max && !line.ends_with(b"\n") {
                self.input.skip_until(b'\n')?;
                let failure =
                    Failure::new(Code::BadRequest, format_args!("the line is longer than {max} bytes"));
                return Ok(Some((Value::Null, Err(failure))));
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                return Ok(Some(read_request(text)));
            }
        }
    }

    fn write(&mut self, response: &Response<'_>) -> io::Result<()> {
        let mut line = serde_json::to_vec(response)?;
        line.push(b'\n');
        self.output.write_all(&line)?;
        self.output.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_past_the_limit_is_refused_once_and_the_next_is_read() {
        let request = |id: u8| format!(r#"{{"v":1,"id":{id},"op":"cancel"}}"#);
        let input = format!("{}\n{} \n{}\n{}", request(1), request(2), "x".repeat(1000), request(3));
        let (mut input, mut output) = (input.as_bytes(), Vec::new());
        let mut connection = Connection::new(&mut input, &mut output, request(1).len() as u64);

        let ids: Vec<Value> = std::iter::from_fn(|| connection.receive()).map(|(id, _)| id).collect();
        assert_eq!(ids, [1, 3]);
        assert_eq!(String::from_utf8(output).unwrap().matches("longer than 28 bytes").count(), 2);
    }
}
