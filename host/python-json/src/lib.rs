//! `unspool_json`, an extension module for the CPython inside a Python plugin. `unspool_json.pyi` describes it.
//!
//! Compiled to WebAssembly, Python's own `json` takes most of a plugin's time, and loses how a number was spelt.

mod ffi;
mod object;
mod read;
mod values;
mod write;

use std::cell::RefCell;
use std::ffi::CStr;
use std::{ptr, slice};

use ffi::{Pointer, PyMethodDef, PyModuleDef};
use object::{Object, Result, View, value_error};
use values::Values;

struct Module {
    values: Values,
    scratch: read::Scratch,
    output: Vec<u8>,
}

thread_local! {
    static MODULE: RefCell<Option<Module>> = const { RefCell::new(None) };
}

type Function = fn(&mut Module, &[Object]) -> Option<Result<Object>>;

/// Each gives `None` for the wrong arguments.
const FUNCTIONS: [Function; 4] = [read, write, truncate, take];

fn read(module: &mut Module, arguments: &[Object]) -> Option<Result<Object>> {
    let (View::Bytes(data), View::Int(start)) = (arguments.first()?.view(), arguments.get(1)?.view()) else {
        return None;
    };
    Some(read::read(data.get(start as usize..)?, &module.values, &mut module.scratch))
}

fn write(module: &mut Module, arguments: &[Object]) -> Option<Result<Object>> {
    let written = write::write(arguments.first()?, &module.values, &mut module.output);
    Some(written.and_then(|()| Object::int(module.output.len() as i64)))
}

fn truncate(module: &mut Module, arguments: &[Object]) -> Option<Result<Object>> {
    let View::Int(size) = arguments.first()?.view() else { return None };
    module.output.truncate(size as usize);
    Some(Ok(Object::none()))
}

fn take(module: &mut Module, _: &[Object]) -> Option<Result<Object>> {
    Some(Object::bytes(&module.output).inspect(|_| module.output.clear()))
}

unsafe extern "C" fn call<const INDEX: usize>(_: Pointer, arguments: *const Pointer, count: usize) -> Pointer {
    // SAFETY: CPython keeps this many arguments alive during the call, and an `Object` is laid out as a pointer.
    let arguments = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(arguments.cast(), count) } };
    let result = MODULE.with_borrow_mut(|module| FUNCTIONS[INDEX](module.as_mut()?, arguments));
    result.unwrap_or_else(|| Err(value_error(c"wrong arguments"))).map_or(ptr::null_mut(), Object::into_pointer)
}

fn method<const INDEX: usize>(name: &'static CStr) -> PyMethodDef {
    PyMethodDef { name: name.as_ptr(), function: Some(call::<INDEX>), flags: ffi::METH_FASTCALL, doc: ptr::null() }
}

#[unsafe(no_mangle)]
extern "C" fn PyInit_unspool_json() -> Pointer {
    let Ok(values) = Values::import() else { return ptr::null_mut() };
    MODULE.set(Some(Module { values, scratch: read::Scratch::default(), output: Vec::new() }));
    let end = PyMethodDef { name: ptr::null(), function: None, flags: 0, doc: ptr::null() };
    let methods = [method::<0>(c"read"), method::<1>(c"write"), method::<2>(c"truncate"), method::<3>(c"take"), end];
    let definition = PyModuleDef {
        base: [0; 5],
        name: c"unspool_json".as_ptr(),
        doc: ptr::null(),
        size: 0,
        methods: Box::leak(Box::new(methods)).as_ptr(),
        hooks: [0; 4],
    };
    // SAFETY: the definition, and all that it points to, is never freed.
    unsafe { ffi::PyModuleDef_Init(Box::into_raw(Box::new(definition))) }
}
