//! A registry that answers as it is told to, and remembers what it was asked.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

#[derive(Clone)]
pub enum Reply {
    Body(Vec<u8>),
    Status(u16),
    Redirect(String),
    /// Promises a body, and hangs up instead.
    Broken,
}

#[derive(Default)]
struct State {
    /// The last reply for a path is repeated.
    replies: HashMap<String, Vec<Reply>>,
    /// The request line and the headers.
    requests: Vec<Vec<String>>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || listener.incoming().flatten().for_each(|it| answer(it, &shared)));
        Self { url, state }
    }

    pub fn serve(&self, path: &str, body: &[u8]) {
        self.reply(path, [Reply::Body(body.into())]);
    }

    pub fn reply(&self, path: &str, replies: impl Into<Vec<Reply>>) {
        self.state.lock().unwrap().replies.insert(path.into(), replies.into());
    }

    pub fn requests(&self) -> Vec<Vec<String>> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().iter().map(|request| path(request).into()).collect()
    }
}

fn path(request: &[String]) -> &str {
    request[0].split(' ').nth(1).unwrap()
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut state = state.lock().unwrap();
    let reply = match state.replies.get_mut(path(&request)) {
        Some(replies) if replies.len() > 1 => replies.remove(0),
        Some(replies) => replies[0].clone(),
        None => Reply::Status(404),
    };
    state.requests.push(request);
    drop(state);
    let (status, header, body) = match reply {
        Reply::Body(body) => (200, format!("content-length: {}", body.len()), body),
        Reply::Status(status) => (status, "content-length: 0".into(), Vec::new()),
        Reply::Redirect(url) => (302, format!("location: {url}\r\ncontent-length: 0"), Vec::new()),
        Reply::Broken => (200, "content-length: 100".into(), Vec::new()),
    };
    let head = format!("HTTP/1.1 {status} Mock\r\nconnection: close\r\n{header}\r\n\r\n");
    // The client hangs up on a body that is too large.
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
}
