use super::{Builtin, Subject};

pub(super) static TABLE: &[Builtin] = &[Builtin {
    name: "String.concat",
    arity: 2,
    takes: 1,
    pure: true,
    subject: Subject::None,
    run: |cx, _, a, b, _| Ok(cx.concat_strings(a, b)?),
}];
