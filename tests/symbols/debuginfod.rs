//! Downloads, from a server of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::*;

/// Answers every request that ends in `/ID/debuginfo` with `body`, claiming `length` bytes.
/// Gives its URL, and the paths asked for.
fn serve(id: &str, body: Vec<u8>, length: usize) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    let wanted = format!("/buildid/{id}/debuginfo");
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let _ = sender.send(path.to_owned());
            let (status, body, length) =
                if path == wanted { (200, &body[..], length) } else { (404, &[][..], 0) };
            let head = format!(
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
            );
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    (url, requests)
}

/// A recording of a stripped program, with that program's build id and unstripped bytes.
fn recorded() -> (Scratch, String, Vec<u8>) {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && strip full -o app && {RECORD} ./app", named("hot", "full")));
    let id = scratch.sh("readelf -n app | sed -n 's/.*Build ID: //p'").trim().to_owned();
    let bytes = std::fs::read(scratch.path("full")).unwrap();
    (scratch, id, bytes)
}

fn report(scratch: &Scratch, url: &str, flags: &str) -> Report {
    let line =
        format!("NO_PROXY='*' DEBUGINFOD_URLS={url} prec report --json --sort sym,srcline {flags}");
    Report::from(scratch.run(&line), "sym,srcline")
}

#[test]
fn a_server_is_asked_only_on_request_and_only_once() {
    let (scratch, id, bytes) = recorded();
    let (url, requests) = serve(&id, bytes.clone(), bytes.len());
    report(&scratch, &url, "").lacks("hot");
    assert_eq!(requests.try_iter().count(), 0);
    for _ in 0..2 {
        report(&scratch, &url, "--debuginfod")
            .has(&format!("hot {}", hot_line()))
            .without_warnings();
    }
    assert_eq!(requests.try_iter().filter(|path| path.contains(&id)).count(), 1);
    scratch.sh("rm -r app .cache/debuginfod_client");
    report(&scratch, &url, "--debuginfod").has(&format!("hot {}", hot_line()));
}

#[test]
fn a_wrong_or_cut_download_is_neither_used_nor_kept() {
    let (scratch, id, bytes) = recorded();
    scratch.sh(&named("other", "other"));
    let other = std::fs::read(scratch.path("other")).unwrap();
    let cases = [
        (other.len(), other, "sent another file"),
        (bytes.len() + 1, bytes, "cannot download"),
        (17 << 30, Vec::new(), "more than the limit of 16.0 GiB"),
    ];
    for (length, body, warning) in cases {
        let (url, _requests) = serve(&id, body, length);
        report(&scratch, &url, "--debuginfod").lacks("hot").lacks("other").says_once(warning);
        assert_eq!(scratch.sh("find .cache/debuginfod_client -type f"), "");
    }
}

#[test]
fn a_download_follows_no_link_that_another_user_planted() {
    let (scratch, id, bytes) = recorded();
    let (url, _requests) = serve(&id, bytes.clone(), bytes.len());
    let entry = format!(".cache/debuginfod_client/{id}");
    scratch.sh(&format!(
        "mkdir -p victim .cache/debuginfod_client; ln -s $PWD/victim {entry}; chown -h 65534 {entry}"
    ));
    report(&scratch, &url, "--debuginfod").says_once("another user's symbolic link");
    assert_eq!(scratch.sh("ls -A victim"), "");
}

#[test]
fn the_flag_needs_a_server() {
    let (scratch, ..) = recorded();
    let ended = scratch.run("prec report --debuginfod").says("DEBUGINFOD_URLS");
    assert_ne!(ended.code, Some(0));
}

#[test]
fn fedoras_setting_works_and_is_told_that_signatures_go_unchecked() {
    let (scratch, id, bytes) = recorded();
    let (url, _requests) = serve(&id, bytes.clone(), bytes.len());
    report(&scratch, &format!("'ima:enforcing {url}/ ima:ignore '"), "--debuginfod")
        .has(&format!("hot {}", hot_line()))
        .says_once("not their signatures");
    scratch.sh("rm -r .cache/debuginfod_client");
    report(&scratch, &format!("'ima:ignore {url}'"), "--debuginfod").without_warnings();
}
