//! The call into a guest that this thread is making.

use scoped_tls_hkt::scoped_thread_local;

use super::contract::Contract;
use crate::step::Results;

/// What the guest's calls act on during one `process` or `flush`.
pub struct Call<'a> {
    pub contract: &'a mut Contract,
    pub results: &'a mut dyn Results,
}

// A store cannot hold a borrow. The thread can, for as long as it is inside the guest.
scoped_thread_local!(pub static mut CALL: for<'a> &'a mut (dyn Serving + 'a));

pub trait Serving {
    fn parts(&mut self) -> (&mut Contract, &mut dyn Results);
}

impl Serving for Call<'_> {
    fn parts(&mut self) -> (&mut Contract, &mut dyn Results) {
        (self.contract, self.results)
    }
}

impl Call<'_> {
    /// Serves the guest's calls while `enter` runs it.
    pub fn serve<T>(mut self, enter: impl FnOnce() -> T) -> T {
        CALL.set(&mut self, enter)
    }
}

/// Whether this thread is inside a guest whose run is over.
pub fn is_halted() -> bool {
    CALL.is_set() && CALL.with(|call| call.parts().1.check().is_err())
}
