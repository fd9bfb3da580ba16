//! Python's objects, behind safe methods. The sandbox has one thread, so the interpreter's lock is always held.

use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::slice;

use crate::ffi::{self, Pointer, PyObject};

/// An exception has been set.
pub struct Raised;

pub type Result<T> = std::result::Result<T, Raised>;

pub fn value_error(message: &CStr) -> Raised {
    // SAFETY: the class is static, and the message is copied.
    unsafe { ffi::PyErr_SetString(ffi::PyExc_ValueError, message.as_ptr()) };
    Raised
}

fn check(status: c_int) -> Result<()> {
    if status < 0 { Err(Raised) } else { Ok(()) }
}

/// A strong reference.
#[repr(transparent)]
pub struct Object(NonNull<PyObject>);

/// An object of exactly one of the built-in classes.
pub enum View<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    List,
    Dict,
    /// Also an `int` past 64 bits, and a `str` that has no UTF-8.
    Other,
}

impl Object {
    /// Takes over what a function of CPython returned: a new reference, or null after an exception.
    fn returned(pointer: Pointer) -> Result<Self> {
        NonNull::new(pointer).map(Self).ok_or(Raised)
    }

    /// # Safety
    /// The object must be alive.
    unsafe fn borrowed(pointer: Pointer) -> Self {
        // SAFETY: the caller says so.
        unsafe {
            ffi::Py_IncRef(pointer);
            Self(NonNull::new_unchecked(pointer))
        }
    }

    fn pointer(&self) -> Pointer {
        self.0.as_ptr()
    }

    pub fn into_pointer(self) -> Pointer {
        ManuallyDrop::new(self).pointer()
    }

    pub fn none() -> Self {
        // SAFETY: it is static.
        unsafe { Self::borrowed(&raw mut ffi::_Py_NoneStruct) }
    }

    pub fn bool(value: bool) -> Self {
        // SAFETY: they are static.
        unsafe { Self::borrowed(if value { &raw mut ffi::_Py_TrueStruct } else { &raw mut ffi::_Py_FalseStruct }) }
    }

    pub fn int(number: i64) -> Result<Self> {
        Self::returned(ffi::PyLong_FromLongLong(number))
    }

    pub fn float(number: f64) -> Result<Self> {
        Self::returned(ffi::PyFloat_FromDouble(number))
    }

    /// The text is UTF-8, in which halves of surrogate pairs are allowed.
    pub fn str(text: &[u8]) -> Result<Self> {
        // SAFETY: the slice is copied.
        Self::returned(unsafe { ffi::PyUnicode_DecodeUTF8(text.as_ptr(), text.len(), c"surrogatepass".as_ptr()) })
    }

    pub fn bytes(bytes: &[u8]) -> Result<Self> {
        // SAFETY: the slice is copied.
        Self::returned(unsafe { ffi::PyBytes_FromStringAndSize(bytes.as_ptr(), bytes.len()) })
    }

    pub fn list(items: std::vec::Drain<Self>) -> Result<Self> {
        let list = Self::returned(ffi::PyList_New(items.len()))?;
        for (index, item) in items.enumerate() {
            // SAFETY: both are alive, and the list takes over the reference.
            check(unsafe { ffi::PyList_SetItem(list.pointer(), index, item.into_pointer()) })?;
        }
        Ok(list)
    }

    pub fn dict() -> Result<Self> {
        Self::returned(ffi::PyDict_New())
    }

    pub fn import(name: &CStr) -> Result<Self> {
        // SAFETY: the name ends in a zero.
        Self::returned(unsafe { ffi::PyImport_ImportModule(name.as_ptr()) })
    }

    pub fn insert(&self, key: &Self, value: &Self) -> Result<()> {
        // SAFETY: all three are alive, and CPython checks the class.
        check(unsafe { ffi::PyDict_SetItem(self.pointer(), key.pointer(), value.pointer()) })
    }

    pub fn attribute(&self, name: &Self) -> Result<Self> {
        // SAFETY: both are alive.
        Self::returned(unsafe { ffi::PyObject_GetAttr(self.pointer(), name.pointer()) })
    }

    pub fn set_attribute(&self, name: &Self, value: &Self) -> Result<()> {
        // SAFETY: all three are alive.
        check(unsafe { ffi::PyObject_SetAttr(self.pointer(), name.pointer(), value.pointer()) })
    }

    pub fn call(&self, argument: &Self) -> Result<Self> {
        // SAFETY: both are alive, and the array has one item.
        Self::returned(unsafe { ffi::PyObject_Vectorcall(self.pointer(), &argument.pointer(), 1, ptr::null_mut()) })
    }

    pub fn is_exactly(&self, class: &Self) -> bool {
        // SAFETY: it is alive.
        unsafe { (*self.pointer()).class == class.pointer() }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let (object, mut size) = (self.pointer(), 0);
        // SAFETY: each function gets its own class. `str` and `bytes` keep their text unchanged while they live.
        unsafe {
            let class = (*object).class;
            if class == &raw mut ffi::PyUnicode_Type {
                let start = ffi::PyUnicode_AsUTF8AndSize(object, &mut size);
                if start.is_null() {
                    ffi::PyErr_Clear();
                    return View::Other;
                }
                View::Str(slice::from_raw_parts(start, size))
            } else if class == &raw mut ffi::PyLong_Type {
                let mut overflow = 0;
                let number = ffi::PyLong_AsLongLongAndOverflow(object, &mut overflow);
                if overflow == 0 { View::Int(number) } else { View::Other }
            } else if class == &raw mut ffi::PyDict_Type {
                View::Dict
            } else if class == &raw mut ffi::PyList_Type {
                View::List
            } else if class == &raw mut ffi::PyFloat_Type {
                View::Float(ffi::PyFloat_AsDouble(object))
            } else if class == &raw mut ffi::PyBytes_Type {
                let mut start = ptr::null();
                ffi::PyBytes_AsStringAndSize(object, &mut start, &mut size);
                View::Bytes(slice::from_raw_parts(start, size))
            } else if object == &raw mut ffi::_Py_NoneStruct {
                View::None
            } else if object == &raw mut ffi::_Py_TrueStruct || object == &raw mut ffi::_Py_FalseStruct {
                View::Bool(object == &raw mut ffi::_Py_TrueStruct)
            } else {
                View::Other
            }
        }
    }

    /// Those of a list. Each is a reference of its own, because Python code may change the list in between.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        // SAFETY: CPython checks the class, and the list holds an item at each index below its size.
        (0..).map_while(|index| unsafe {
            (index < ffi::PyList_Size(self.pointer()))
                .then(|| Self::borrowed(ffi::PyList_GetItem(self.pointer(), index as usize)))
        })
    }

    /// The keys and values of a dict.
    pub fn members(&self) -> impl Iterator<Item = (Self, Self)> {
        let (mut position, mut key, mut value) = (0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: CPython checks the class and the position, and the dict holds what it gives.
        std::iter::from_fn(move || unsafe {
            (ffi::PyDict_Next(self.pointer(), &mut position, &mut key, &mut value) != 0)
                .then(|| (Self::borrowed(key), Self::borrowed(value)))
        })
    }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        // SAFETY: it is alive.
        unsafe { Self::borrowed(self.pointer()) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this reference is given up once.
        unsafe { ffi::Py_DecRef(self.pointer()) }
    }
}
