//! The `host` interface of `wit/plugin.wit`. It is linked by hand, because generated bindings would
//! copy every list out of the guest's memory.

use std::time::Instant;

use unspool_sdk::{Level, Records};
use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Lift, Linker, WasmList, WasmStr};

use super::call::CALL;
use super::contract::broken;
use super::sandbox::Sandbox;
use crate::log::shortened;
use crate::reason::Reason;
use crate::step::{Interruption, Remark};

const INTERFACE: &str = "unspool:plugin/host@1.0.0";

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[expect(dead_code, reason = "the guest constructs them")]
enum WitLevel {
    #[component(name = "debug")]
    Debug,
    #[component(name = "info")]
    Info,
    #[component(name = "warn")]
    Warn,
    #[component(name = "error")]
    Error,
}

type Guest<'a> = StoreContextMut<'a, Sandbox>;

pub fn link(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    let mut host = linker.instance(INTERFACE)?;
    host.func_wrap("emit", emit)?;
    for (name, kind) in [("reject", Remark::Reject), ("skip", Remark::Skip), ("note", Remark::Note)] {
        host.func_wrap(name, move |guest, (index, reason): (u32, WasmStr)| remark(guest, index, kind, Some(reason)))?;
    }
    host.func_wrap("hold", |guest, (index,): (u32,)| remark(guest, index, Remark::Hold, None))?;
    host.func_wrap("log", |guest: Guest, (level, message): (WitLevel, WasmStr)| {
        let level = [Level::Debug, Level::Info, Level::Warn, Level::Error][level as usize];
        guest.data().settings.log.write(level, message.to_str(&guest)?.as_bytes());
        Ok(())
    })?;
    host.func_wrap("explain-crash", |mut guest: Guest, (message,): (WasmStr,)| {
        guest.data_mut().crash_message = Some(Reason::from_plugin(shortened(message.to_str(&guest)?.as_bytes())));
        Ok(())
    })
}

fn emit(
    mut guest: Guest,
    (data, ends, origins, finished): (WasmList<u8>, WasmList<u32>, WasmList<u32>, u32),
) -> wasmtime::Result<()> {
    require_call(&mut guest)?;
    let (records, origins) =
        (Records { data: data.as_le_slice(&guest), ends: ends.as_le_slice(&guest) }, origins.as_le_slice(&guest));
    let outcome = CALL.with(|call| {
        let (contract, results) = call.parts();
        let has_progressed = finished > contract.finished();
        let records = contract.emit(records, origins, finished)?;
        let checked_at = Instant::now();
        Ok::<_, Reason>((results.emit(records, origins, finished), checked_at, has_progressed))
    });
    let sandbox = guest.data_mut();
    let (flow, checked_at, has_progressed) = outcome.map_err(|action| sandbox.crash(action))?;
    flow.map_err(|halt| sandbox.interrupt(Interruption::from(halt)))?;
    if has_progressed {
        sandbox.restart_clock();
    } else {
        // Checking its output is the guest's time; what happens downstream is not.
        sandbox.deadline += checked_at.elapsed();
    }
    Ok(())
}

fn remark(mut guest: Guest, index: u32, remark: Remark, reason: Option<WasmStr>) -> wasmtime::Result<()> {
    require_call(&mut guest)?;
    let reason = reason.map(|reason| reason.to_str(&guest)).transpose()?.unwrap_or_default();
    let outcome = CALL.with(|call| {
        let (contract, results) = call.parts();
        if contract.remark(index, remark)? {
            results.remark(index, remark, Reason::from_plugin(shortened(reason.as_bytes())));
        }
        Ok::<_, Reason>(())
    });
    outcome.map_err(|action| guest.data_mut().crash(action))
}

/// A step that starts up inside another's `emit` finds no call: that one's is taken while it lasts.
fn require_call(guest: &mut Guest) -> wasmtime::Result<()> {
    if CALL.is_set() {
        Ok(())
    } else {
        Err(guest.data_mut().crash(broken("it gave results outside `process` and `flush`")))
    }
}
