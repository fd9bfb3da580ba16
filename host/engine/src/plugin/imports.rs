//! The `host` interface of `wit/plugin.wit`. It is linked by hand, because generated bindings would
//! copy every list out of the guest's memory.

use std::borrow::Cow;
use std::time::Instant;

use unspool_sdk::{Level, Records, StateScope};
use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Lift, Linker, Lower, WasmList, WasmStr};

use super::call::CALL;
use super::contract::{self, Contract, broken};
use super::random::MAX_RANDOM_BYTES;
use super::sandbox::Sandbox;
use crate::reason::Reason;
use crate::step::{FlushCause, Interruption, Remark, Results};

const INTERFACE: &str = "unspool:plugin/host@1.1.0";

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

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[expect(dead_code, reason = "the guest constructs them")]
enum WitStateScope {
    #[component(name = "message")]
    Message,
    #[component(name = "stream")]
    Stream,
}

#[derive(Clone, Copy, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
enum WitCause {
    #[component(name = "end")]
    End,
    #[component(name = "order")]
    Order,
    #[component(name = "timer")]
    Timer,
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
        guest.data_mut().crash_message = Some(guest.data().settings.reason(message.to_str(&guest)?.as_bytes()));
        Ok(())
    })?;
    host.func_wrap("read-file", |mut guest: Guest, (number,): (u32,)| {
        let file = contract::file(&guest.data().settings, number).cloned();
        Ok((file.map_err(|action| guest.data_mut().crash(action))?,))
    })?;
    host.func_wrap("declare-state", declare_state)?;
    host.func_wrap("now", |guest: Guest, ()| Ok((guest.data().settings.clock.now(),)))?;
    host.func_wrap("random", random)?;
    host.func_wrap("wake-at", |mut guest: Guest, (time,): (Option<u64>,)| {
        in_call(&mut guest, |_, _, results| contract::set_timer(results, time))
    })?;
    host.func_wrap("flush-cause", |mut guest: Guest, ()| {
        Ok((match in_call(&mut guest, |_, contract, _| contract.flush_cause())? {
            FlushCause::End => WitCause::End,
            FlushCause::Order => WitCause::Order,
            FlushCause::Timer => WitCause::Timer,
        },))
    })?;
    host.func_wrap("count", |mut guest: Guest, (name, amount): (WasmStr, u64)| {
        in_call(&mut guest, |guest, _, results| {
            results.count(&guest.data().settings.log.quote(text(guest, &name)?.as_bytes()), amount);
            Ok(())
        })
    })
}

fn declare_state(mut guest: Guest, (scope,): (WitStateScope,)) -> wasmtime::Result<()> {
    let sandbox = guest.data_mut();
    let Some(declared) = &mut sandbox.declaration else {
        return Err(sandbox.crash(broken("it declared its state outside `describe`")));
    };
    *declared = Some([StateScope::Message, StateScope::Stream][scope as usize]);
    Ok(())
}

fn random(mut guest: Guest, (count,): (u32,)) -> wasmtime::Result<(Vec<u8>,)> {
    if count > MAX_RANDOM_BYTES {
        return Err(guest.data_mut().crash(broken("it asked for too much randomness at once")));
    }
    let mut bytes = vec![0; count as usize];
    guest.data().settings.random.fill(&mut bytes);
    Ok((bytes,))
}

fn emit(
    mut guest: Guest,
    (data, ends, origins, finished): (WasmList<u8>, WasmList<u32>, WasmList<u32>, u32),
) -> wasmtime::Result<()> {
    let (flow, checked_at, has_progressed) = in_call(&mut guest, |guest, contract, results| {
        let records = Records { data: data.as_le_slice(guest), ends: ends.as_le_slice(guest) };
        let (origins, has_progressed) = (origins.as_le_slice(guest), finished > contract.finished());
        let records = contract.emit(records, origins, finished)?;
        let checked_at = Instant::now();
        Ok((results.emit(records, origins, finished), checked_at, has_progressed))
    })?;
    let sandbox = guest.data_mut();
    flow.map_err(|halt| sandbox.interrupt(Interruption::from(halt)))?;
    if has_progressed {
        sandbox.restart_clock();
    } else {
        // Checking its output is the guest's time; what happens downstream is not.
        sandbox.deadline += checked_at.elapsed();
    }
    Sandbox::skip_ticks(guest);
    Ok(())
}

fn remark(mut guest: Guest, index: u32, remark: Remark, reason: Option<WasmStr>) -> wasmtime::Result<()> {
    in_call(&mut guest, |guest, contract, results| {
        let reason = reason.as_ref().map(|reason| text(guest, reason)).transpose()?.unwrap_or_default();
        if contract.remark(index, remark)? {
            results.remark(index, remark, guest.data().settings.reason(reason.as_bytes()));
        }
        Ok(())
    })
}

fn text<'a>(guest: &'a Guest, text: &WasmStr) -> Result<Cow<'a, str>, Reason> {
    text.to_str(guest).map_err(|_| broken("it gave a string that is not valid"))
}

/// Acts on the `process` or `flush` that the guest is in, and makes it trap if that fails.
fn in_call<T>(
    guest: &mut Guest,
    act: impl FnOnce(&Guest, &mut Contract, &mut dyn Results) -> Result<T, Reason>,
) -> wasmtime::Result<T> {
    // A step that starts up inside another's `emit` finds no call: that one's is taken while it lasts.
    let outcome = match CALL.is_set() {
        true => CALL.with(|call| {
            let (contract, results) = call.parts();
            act(guest, contract, results)
        }),
        false => Err(broken("it gave results outside `process` and `flush`")),
    };
    outcome.map_err(|action| guest.data_mut().crash(action))
}
