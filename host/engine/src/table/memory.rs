use std::ops::Add;

/// The bytes of some lists.
#[derive(Clone, Copy)]
pub struct Memory {
    pub used: usize,
    /// With their room to grow.
    pub held: usize,
}

impl Memory {
    pub fn of<T>(list: &Vec<T>) -> Self {
        Self { used: list.len() * size_of::<T>(), held: list.capacity() * size_of::<T>() }
    }
}

impl Add for Memory {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { used: self.used + other.used, held: self.held + other.held }
    }
}
