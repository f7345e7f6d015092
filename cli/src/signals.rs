//! Ctrl-C and `kill` end the process as usual, once its temporary files are gone.

use std::thread;

use retrial_corpus::atomic;
use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGXFSZ},
    iterator::Signals,
    low_level::emulate_default_handler,
};

pub fn watch() {
    // Without a handler the signals still end the process, so this is no reason to refuse work.
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
    thread::spawn(move || {
        // Catching SIGXFSZ is enough: a write past `ulimit -f` then fails as on a full disk.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let _ = atomic::abandon(|| emulate_default_handler(signal));
        }
    });
}
