//! The part of CPython's stable ABI that this module uses.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_char, c_int};

#[repr(C)]
pub struct PyObject {
    pub references: isize,
    pub class: Pointer,
}

pub type Pointer = *mut PyObject;

/// The arguments come as an array.
pub const METH_FASTCALL: c_int = 0x80;

#[repr(C)]
pub struct PyMethodDef {
    pub name: *const c_char,
    pub function: Option<unsafe extern "C" fn(module: Pointer, arguments: *const Pointer, count: usize) -> Pointer>,
    pub flags: c_int,
    pub doc: *const c_char,
}

#[repr(C)]
pub struct PyModuleDef {
    pub base: [usize; 5],
    pub name: *const c_char,
    pub doc: *const c_char,
    pub size: isize,
    pub methods: *const PyMethodDef,
    pub hooks: [usize; 4],
}

unsafe extern "C" {
    pub static mut _Py_NoneStruct: PyObject;
    pub static mut _Py_TrueStruct: PyObject;
    pub static mut _Py_FalseStruct: PyObject;
    pub static mut PyBytes_Type: PyObject;
    pub static mut PyDict_Type: PyObject;
    pub static mut PyFloat_Type: PyObject;
    pub static mut PyList_Type: PyObject;
    pub static mut PyLong_Type: PyObject;
    pub static mut PyUnicode_Type: PyObject;
    pub static PyExc_ValueError: Pointer;

    pub fn Py_IncRef(object: Pointer);
    pub fn Py_DecRef(object: Pointer);
    pub fn PyBytes_AsStringAndSize(bytes: Pointer, start: &mut *const u8, size: &mut usize) -> c_int;
    pub safe fn PyDict_New() -> Pointer;
    pub fn PyBytes_FromStringAndSize(start: *const u8, size: usize) -> Pointer;
    pub fn PyDict_Next(dict: Pointer, position: &mut isize, key: &mut Pointer, value: &mut Pointer) -> c_int;
    pub fn PyDict_SetItem(dict: Pointer, key: Pointer, value: Pointer) -> c_int;
    pub safe fn PyErr_Clear();
    pub fn PyErr_SetString(class: Pointer, message: *const c_char);
    pub fn PyFloat_AsDouble(float: Pointer) -> f64;
    pub safe fn PyFloat_FromDouble(number: f64) -> Pointer;
    pub fn PyImport_ImportModule(name: *const c_char) -> Pointer;
    pub fn PyList_GetItem(list: Pointer, index: usize) -> Pointer;
    pub safe fn PyList_New(size: usize) -> Pointer;
    pub fn PyList_SetItem(list: Pointer, index: usize, item: Pointer) -> c_int;
    pub fn PyList_Size(list: Pointer) -> isize;
    pub fn PyLong_AsLongLongAndOverflow(int: Pointer, overflow: &mut c_int) -> i64;
    pub safe fn PyLong_FromLongLong(number: i64) -> Pointer;
    pub fn PyModuleDef_Init(definition: *mut PyModuleDef) -> Pointer;
    pub fn PyObject_GetAttr(object: Pointer, name: Pointer) -> Pointer;
    pub fn PyObject_SetAttr(object: Pointer, name: Pointer, value: Pointer) -> c_int;
    pub fn PyObject_Vectorcall(function: Pointer, arguments: *const Pointer, count: usize, names: Pointer) -> Pointer;
    pub fn PyUnicode_AsUTF8AndSize(string: Pointer, size: &mut usize) -> *const u8;
    pub fn PyUnicode_DecodeUTF8(start: *const u8, size: usize, errors: *const c_char) -> Pointer;
    safe fn PyMem_RawMalloc(size: usize) -> *mut u8;
    fn PyMem_RawRealloc(block: *mut u8, size: usize) -> *mut u8;
    fn PyMem_RawFree(block: *mut u8);
}

/// The memory is CPython's, so Rust's own allocator must not manage it too.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: these are `malloc`, `realloc` and `free`, which align to 16 bytes; no type here needs more.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PyMem_RawMalloc(layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, _: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller had the block from this allocator.
        unsafe { PyMem_RawRealloc(block, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller had the block from this allocator.
        unsafe { PyMem_RawFree(block) }
    }
}
