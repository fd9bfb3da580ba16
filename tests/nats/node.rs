//! One `nats-server` process.

use std::env;

use rustix::process::Signal;

use crate::support::{Folder, Running};

pub struct Node {
    name: String,
    process: Running,
    pub port: String,
}

impl Node {
    pub fn start(folder: &Folder, name: &str, config: &str) -> Self {
        write_config(folder, name, config);
        Self::listen(folder, name, "-1")
    }

    fn listen(folder: &Folder, name: &str, port: &str) -> Self {
        let program = env::var("NATS_SERVER").unwrap_or("nats-server".into());
        let args = ["-c", &format!("{name}.conf"), "-a", "127.0.0.1", "-p", port];
        let process = Running::start(folder.program(&program).args(args));
        let port = process.logged("Listening for client connections").rsplit(':').next().unwrap().to_owned();
        process.logged("Server is ready");
        Self { name: name.to_owned(), process, port }
    }

    pub fn restart(self, folder: &Folder) -> Self {
        self.process.signal(Signal::TERM);
        self.process.ended();
        Self::listen(folder, &self.name, &self.port)
    }

    pub fn reload(&self, folder: &Folder, config: &str) {
        write_config(folder, &self.name, config);
        self.process.signal(Signal::HUP);
        self.process.logged("Reloaded server configuration");
    }
}

fn write_config(folder: &Folder, name: &str, config: &str) {
    let common = format!("server_name: {name}\nstore_dir: {name}\njetstream: enabled");
    folder.write(&format!("{name}.conf"), format!("{common}\n{config}"));
}
