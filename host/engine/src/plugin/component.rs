//! A plugin as a WebAssembly component: compiled or taken from the cache, then run in a sandbox.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use bytesize::ByteSize;
use unspool_sdk::Records;
use unspool_sdk::guest::Description;
use wasmparser::{Validator, WasmFeatures};
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, ComponentType, Instance, InstancePre, Lift, Linker, Lower,
    TypedFunc,
};
use wasmtime::{Engine, Store};

use super::binary::Binary;
use super::cache::Cache;
use super::call::Call;
use super::contract::Contract;
use super::runtime::{BadOptions, InstanceSettings, Runtime};
use super::sandbox::Sandbox;
use super::{imports, timers};
use crate::printable::Printable;
use crate::step::{FlushCause, Interruption, Results, Step};
use crate::threads;

const INTERFACE: &str = "unspool:plugin/processor";
/// The interface is at 1.`MINOR_VERSION`.
const MINOR_VERSION: u32 = 1;

/// Compiling more than this takes long enough to be worth a word.
const LARGE: ByteSize = ByteSize::mib(4);

const COMPILING_STACK: usize = 2 << 20;

pub struct Compiled {
    prepared: InstancePre<Sandbox>,
    interface: ComponentExportIndex,
    minor_version: u32,
}

impl Compiled {
    /// An error completes the sentence "FILE ...".
    pub fn load(engine: &Engine, name: &str, binary: &Binary) -> Result<Self, String> {
        let component = compile(engine, name, binary).map_err(|error| {
            match Validator::new_with_features(WasmFeatures::all()).validate_all(&binary.bytes) {
                Ok(_) => format!(
                    "needs a WebAssembly feature that the sandbox has off; build it without that: {}",
                    error.root_cause()
                ),
                Err(_) => format!("is not a valid component; is it complete? {}", error.root_cause()),
            }
        })?;
        let shape = component.component_type();
        let exported =
            shape.exports(engine).find_map(|(name, _)| Some((name, name.strip_prefix(INTERFACE)?.strip_prefix('@')?)));
        let Some((interface, version)) = exported else {
            return Err(format!("is a component, but not a plugin: it must export `{INTERFACE}@1.{MINOR_VERSION}.0`"));
        };
        let Some(minor_version) = (0..=MINOR_VERSION).find(|minor| version.starts_with(&format!("1.{minor}."))) else {
            return Err(format!(
                "was built for version {version} of the plugin interface, and this unspool runs 1.0 to 1.{MINOR_VERSION}; rebuild it, or use an unspool of that version"
            ));
        };
        let prepare = || {
            let mut linker = Linker::new(engine);
            imports::link(&mut linker)?;
            if shape.imports(engine).any(|(name, _)| name.starts_with("wasi:")) {
                timers::link_wasi(&mut linker)?;
            }
            linker.instantiate_pre(&component)
        };
        let prepared =
            prepare().map_err(|error| format!("needs something that the sandbox does not provide: {error}"))?;
        let interface = component.get_export_index(None, interface).expect("the name came from its exports");
        Ok(Self { prepared, interface, minor_version })
    }

    fn start(&self, settings: &Arc<InstanceSettings>) -> Result<(Store<Sandbox>, Instance), String> {
        let mut store = Sandbox::store(self.prepared.engine(), settings);
        let instance = self.prepared.instantiate(&mut store).map_err(|error| failed_to("start", &mut store, &error))?;
        store.data_mut().restart_clock();
        Ok((store, instance))
    }

    fn function<Params, Return>(
        &self,
        store: &mut Store<Sandbox>,
        instance: Instance,
        name: &str,
    ) -> Result<TypedFunc<Params, Return>, String>
    where
        Params: ComponentNamedList + Lower,
        Return: ComponentNamedList + Lift,
    {
        let index = self.prepared.component().get_export_index(Some(&self.interface), name);
        let function = index.and_then(|index| instance.get_typed_func(&mut *store, index).ok());
        function.ok_or_else(|| {
            format!("plugin `{}` lacks `{name}` as `{INTERFACE}` declares it", store.data().settings.name)
        })
    }
}

fn compile(engine: &Engine, name: &str, binary: &Binary) -> wasmtime::Result<Component> {
    let compiler = BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
    let (cache, key) = (Cache::open(), format!("{}-{compiler:016x}.cwasm", binary.sha256));
    let cached = cache.as_ref().and_then(|cache| cache.verified(&key)).and_then(|path| {
        #[expect(unsafe_code)]
        // SAFETY: the cache is private to this user, its files are never rewritten in place, and the checksum
        // shows this one to hold what `serialize` gave.
        unsafe { Component::deserialize_file(engine, path) }.ok()
    });
    if let Some(component) = cached {
        return Ok(component);
    }
    if binary.bytes.len() as u64 > LARGE.as_u64() {
        tracing::info!(
            "compiling `{}` ({}); later runs take it from the cache",
            Printable(name),
            ByteSize(binary.bytes.len() as u64)
        );
    }
    // Not on rayon's global pool, whose threads a forked process would wait for in vain.
    let threads = threads::start(std::thread::available_parallelism().map_or(1, Into::into), COMPILING_STACK)?;
    let component = threads.install(|| Component::from_binary(engine, &binary.bytes))?;
    if let Some(Err(error)) =
        cache.map(|cache| cache.store_with_checksum(&key, component.serialize().map_err(std::io::Error::other)?))
    {
        tracing::debug!("cannot cache `{}`: {error}", Printable(name));
    }
    Ok(component)
}

fn failed_to(action: &str, store: &mut Store<Sandbox>, error: &wasmtime::Error) -> String {
    match store.data_mut().explain(error) {
        Interruption::Crash(cause) | Interruption::Exhausted(cause) => format!("{cause} (while asked to {action})"),
        Interruption::Halt => unreachable!("only `process` and `flush` are halted"),
    }
}

impl Runtime for Compiled {
    fn minor_version(&self) -> u32 {
        self.minor_version
    }

    fn describe(&self, settings: &Arc<InstanceSettings>) -> Result<Description, String> {
        let (mut store, instance) = self.start(settings)?;
        let describe = self.function::<(), (WitDescription,)>(&mut store, instance, "describe")?;
        store.data_mut().declaration = Some(None);
        let (described,) =
            describe.call(&mut store, ()).map_err(|error| failed_to("describe itself", &mut store, &error))?;
        let WitDescription { name, version, summary, options_schema, every_record } = described;
        Ok(Description {
            name,
            version,
            summary,
            options_schema,
            every_record,
            state: store.data().declaration.flatten(),
        })
    }

    fn instantiate(
        &self,
        settings: &Arc<InstanceSettings>,
        options: &str,
    ) -> Result<(Box<dyn Step>, bool), BadOptions> {
        let (mut store, instance) = self.start(settings)?;
        let configure =
            self.function::<(&str,), (Result<WitConfigured, WitBadOptions>,)>(&mut store, instance, "configure")?;
        let (answer,) = configure
            .call(&mut store, (options,))
            .map_err(|error| failed_to("take its options", &mut store, &error))?;
        let configured =
            answer.map_err(|bad| BadOptions { path: bad.path, message: settings.log.quote(bad.message.as_bytes()) })?;
        let process = *self.function::<(WitBatch,), ()>(&mut store, instance, "process")?.func();
        let flush = self.function(&mut store, instance, "flush")?;
        // By default one transfer may be 128 MiB, which is less than a record may be.
        store.set_hostcall_fuel(usize::try_from(settings.limits.memory.as_u64()).unwrap_or(usize::MAX));
        Ok((Box::new(Running { store, process, flush, contract: Contract::new(settings) }), configured.stateful))
    }
}

struct Running {
    store: Store<Sandbox>,
    /// Untyped, because its type borrows the batch.
    process: wasmtime::component::Func,
    flush: TypedFunc<(), ()>,
    contract: Contract,
}

impl Running {
    fn call(
        &mut self,
        records: usize,
        flush_cause: Option<FlushCause>,
        results: &mut dyn Results,
        enter: impl FnOnce(&mut Store<Sandbox>) -> wasmtime::Result<()>,
    ) -> Result<(), Interruption> {
        self.contract.begin(records, flush_cause);
        self.store.data_mut().restart_clock();
        Sandbox::skip_ticks(&mut self.store);
        let outcome = Call { contract: &mut self.contract, results }.serve(|| enter(&mut self.store));
        outcome.map_err(|error| self.store.data_mut().explain(&error))
    }
}

impl Step for Running {
    fn process(&mut self, Records { data, ends }: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        let process = self.process;
        self.call(ends.len(), None, results, |store| {
            process.typed::<(WitBatch,), ()>(&*store)?.call(store, (WitBatch { data, ends },))
        })
    }

    fn flush(&mut self, cause: FlushCause, results: &mut dyn Results) -> Result<(), Interruption> {
        let flush = self.flush;
        self.call(0, Some(cause), results, |store| flush.call(store, ()))
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct WitDescription {
    name: String,
    version: String,
    summary: String,
    #[component(name = "options-schema")]
    options_schema: String,
    #[component(name = "every-record")]
    every_record: bool,
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct WitConfigured {
    stateful: bool,
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct WitBadOptions {
    path: Option<String>,
    message: String,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct WitBatch<'a> {
    data: &'a [u8],
    ends: &'a [u32],
}
