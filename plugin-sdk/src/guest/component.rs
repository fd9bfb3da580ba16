//! A processor as a WebAssembly component.

use std::cell::RefCell;

use bindings::exports::unspool::plugin::processor::{BadOptions, Batch, Configured, Description, Guest};
use bindings::unspool::plugin::host;

use super::{FlushCause, Host, Instance, Plugin, Remark};
use crate::{Level, Records, StateScope};

#[expect(missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({ path: "wit", pub_export_macro: true, export_macro_name: "export_component" });
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_for_target {
    ($plugin:ident) => {
        $crate::guest::component::bindings::export_component!($plugin with_types_in $crate::guest::component::bindings);
    };
}

thread_local! {
    static INSTANCE: RefCell<Option<Box<dyn Instance>>> = const { RefCell::new(None) };
}

impl<P: Plugin> Guest for P {
    fn describe() -> Description {
        report_panics();
        let super::Description { name, version, summary, options_schema, every_record, state } =
            super::instance::describe::<P>();
        match state {
            Some(StateScope::Message) => host::declare_state(host::StateScope::Message),
            Some(StateScope::Stream) => host::declare_state(host::StateScope::Stream),
            None => {}
        }
        Description { name, version, summary, options_schema, every_record }
    }

    fn configure(options: String) -> Result<Configured, BadOptions> {
        report_panics();
        let instance = super::configure::<P::Processor>(&options)
            .map_err(|error| BadOptions { path: error.option, message: error.message })?;
        let stateful = instance.is_stateful();
        INSTANCE.set(Some(instance));
        Ok(Configured { stateful })
    }

    fn process(batch: Batch) {
        with_instance(|instance| instance.process(Records { data: &batch.data, ends: &batch.ends }, &mut Imports));
    }

    fn flush() {
        let cause = match host::flush_cause() {
            host::Cause::End => FlushCause::End,
            host::Cause::Order => FlushCause::Order,
            host::Cause::Timer => FlushCause::Timer,
        };
        with_instance(|instance| instance.flush(cause, &mut Imports));
    }
}

fn with_instance(call: impl FnOnce(&mut dyn Instance)) {
    INSTANCE.with_borrow_mut(|instance| call(instance.as_deref_mut().expect("the host configures first")));
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| host::explain_crash(&super::instance::panic_message(panic))));
}

pub(crate) use host::{now, read_file};

pub(crate) fn fill_random(bytes: &mut [u8]) {
    bytes.copy_from_slice(&host::random(bytes.len() as u32));
}

struct Imports;

impl Host for Imports {
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32) {
        host::emit(records.data, records.ends, origins, finished);
    }

    fn remark(&mut self, index: u32, remark: Remark, reason: &str) {
        match remark {
            Remark::Reject => host::reject(index, reason),
            Remark::Skip => host::skip(index, reason),
            Remark::Note => host::note(index, reason),
            Remark::Hold => host::hold(index),
        }
    }

    fn log(&mut self, level: Level, message: &str) {
        let level = match level {
            Level::Debug => host::Level::Debug,
            Level::Info => host::Level::Info,
            Level::Warn => host::Level::Warn,
            Level::Error => host::Level::Error,
        };
        host::log(level, message);
    }

    fn wake_at(&mut self, time: Option<u64>) {
        host::wake_at(time);
    }

    fn count(&mut self, name: &str, amount: u64) {
        host::count(name, amount);
    }
}
