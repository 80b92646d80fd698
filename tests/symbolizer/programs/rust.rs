extern "C" {
    fn probe(file: *const u8, line: u32, name: *const u8);
}

const FILE: *const u8 = concat!(file!(), "\0").as_ptr();

/* Keeps the call before it from becoming a jump. */
#[inline(always)]
unsafe fn stay(_: ()) {
    std::ptr::write_volatile(&mut 0, 1);
}

trait Shape {
    fn area(&self);
}

struct Circle;

impl Shape for Circle {
    #[inline(never)]
    fn area(&self) {
        unsafe { stay(probe(FILE, line!(), "<heat::Circle as heat::Shape>::area\0".as_ptr())) };
    }
}

impl Circle {
    #[inline(never)]
    fn grow(&self) {
        unsafe { stay(probe(FILE, line!(), "heat::Circle::grow\0".as_ptr())) };
    }
}

mod grid {
    use super::*;

    #[inline(always)]
    pub fn inlined<T>(_: T) {
        unsafe { stay(probe(FILE, line!(), "heat::grid::inlined\0".as_ptr())) };
    }

    #[inline(never)]
    pub fn call(work: &dyn Fn()) {
        unsafe { std::ptr::read_volatile(&work)() }
    }
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn exported() {
    unsafe { stay(probe(FILE, line!(), "exported\0".as_ptr())) };
}

fn main() {
    Circle.area();
    Circle.grow();
    grid::inlined(1u8);
    grid::call(&|| unsafe { stay(probe(FILE, line!(), "heat::main::{*closure*}\0".as_ptr())) });
    grid::call(&|| unsafe { stay(probe(FILE, line!(), "heat::main::{*closure*}\0".as_ptr())) });
    exported();
}
