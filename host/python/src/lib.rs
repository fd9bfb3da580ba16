//! `unspool._native`, whose interface is in `python/unspool/_native.pyi`.
//!
//! A run works on threads of its own, and never touches Python there. Whatever needs Python, be it results, more input or a
//! user's function, is an event that the caller's thread waits for with the GIL released. So functions and generators run
//! where their author expects, and Ctrl-C interrupts either them or the wait.

mod arrow_in;
mod arrow_out;
mod events;
mod from_python;
mod goal;
mod loaded;
mod manifest;
mod record_lines;
mod run;
mod to_python;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        arrow_in::ArrowLines,
        arrow_out::Table,
        from_python::Unsupported,
        loaded::Loaded,
        manifest::{Invalid, Manifest},
        record_lines::RecordLines,
        run::{Call, Finished, Read, Run},
        to_python::parse,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| unspool::cli::main(&arguments))
    }
}
