//! Every public item of the library crates, with its type. The test is that this compiles.
#![allow(dead_code, reason = "nothing here is meant to run")]
#![allow(clippy::too_many_arguments, clippy::type_complexity, clippy::needless_lifetimes)]

/// Turns declarations into code that compiles only while each is true.
///
/// A `struct` has exactly these fields, and a `partly struct` has private ones too. An `enum` has at
/// least these variants, and a `list` is an array of any length. Generics go in square brackets.
macro_rules! pin {
    () => {};
    (fn $($name:ident)::+ $([$($generics:tt)*])? ($($argument:ident: $kind:ty),*) $(-> $result:ty)?; $($rest:tt)*) => {
        const _: () = {
            fn pinned<$($($generics)*)?>($($argument: $kind),*) $(-> $result)? {
                $($name)::+($($argument),*)
            }
        };
        pin!($($rest)*);
    };
    (const fn $($name:ident)::+ ($($argument:ident: $kind:ty),*) -> $result:ty; $($rest:tt)*) => {
        const _: () = {
            const fn pinned($($argument: $kind),*) -> $result {
                $($name)::+($($argument),*)
            }
        };
        pin!($($rest)*);
    };
    (const $name:path: $kind:ty; $($rest:tt)*) => {
        const _: $kind = $name;
        pin!($($rest)*);
    };
    (list $name:path: [$kind:ty]; $($rest:tt)*) => {
        const _: [$kind; $name.len()] = $name;
        pin!($($rest)*);
    };
    (type $name:ty; $($rest:tt)*) => {
        const _: Option<&$name> = None;
        pin!($($rest)*);
    };
    (impl $name:ty: $($bound:path),*; $($rest:tt)*) => {
        const _: () = {
            const fn implements<T: $($bound +)*>() {}
            implements::<$name>()
        };
        pin!($($rest)*);
    };
    (struct $name:path { $($field:tt: $kind:ty),* $(,)? } $($rest:tt)*) => {
        const _: () = {
            use $name as Pinned;
            let _ = |it: &mut Pinned| *it = Pinned { $($field: super::any::<$kind>()),* };
        };
        pin!($($rest)*);
    };
    (partly struct $name:path { $($field:tt: $kind:ty),* $(,)? } $($rest:tt)*) => {
        const _: () = { $(let _ = |it: &mut $name| it.$field = super::any::<$kind>();)* };
        pin!($($rest)*);
    };
    (enum $name:path { $($variant:ident $(($($item:ty),*))? $({ $($field:ident: $kind:ty),* })?),* $(,)? } $($rest:tt)*) => {
        const _: () = {
            use $name as Pinned;
            $(let _ = || -> Pinned {
                Pinned::$variant $(($(super::any::<$item>()),*))? $({ $($field: super::any::<$kind>()),* })?
            };)*
        };
        pin!($($rest)*);
    };
}

mod core;
mod model;
mod publish;
mod record;
mod study;

/// Stands for a value of a type, in code that never runs.
fn any<T>() -> T {
    unreachable!()
}
