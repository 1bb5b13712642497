//! Generates the JavaScript package's copy of the protocol, and fails if the committed one is stale.
//!
//! Each type that a message reaches becomes a TypeScript type and a postcard codec of the same name:
//!
//! ```text
//! struct Position { line: u32 }    interface Position { line: number }    wire.struct({ line: wire.u32 })
//! enum Role { Bound }              "bound"                                wire.oneOf("bound")
//! enum Goal { Function(String) }   { tag: "Function"; value: string }     wire.variants({ Function: wire.string })
//! ```

use std::{env, fs};

use ephapax_runtime::bytecode::Linearity;
use ephapax_session::{
    record::{JournalRequest, JournalResponse, ReplayRequest, ReplayResponse, ReplayVerdict},
    *,
};
use serde_reflection::{ContainerFormat, Format, Named, Registry, Tracer, TracerConfig, VariantFormat};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bindings/javascript/src/wire/messages.ts");
const RENEW: &str = "UPDATE=1 cargo test -p ephapax-session --features typescript --test typescript";

fn registry() -> Registry {
    let mut tracer = Tracer::new(TracerConfig::default().is_human_readable(false));
    // The tracer finds all variants of only those enums that it starts from.
    macro_rules! trace {
        ($($name:ty),*) => {$(tracer.trace_simple_type::<$name>().expect(stringify!($name));)*};
    }
    trace!(Request, Response, Pause, Reply, Goal, Task, Delivery, Interrupt, FailureKind, Linearity, Role);
    trace!(ReplayRequest, ReplayResponse, ReplayVerdict, JournalRequest, JournalResponse);
    tracer.registry().expect("each enum of the protocol is in the list above")
}

/// A Rust type in TypeScript.
struct Translation {
    ty: String,
    codec: String,
}

struct Generator<'a> {
    /// The named types that are not yet declared.
    pending: &'a mut Registry,
    text: String,
}

impl Generator<'_> {
    /// Declares a type after those that it holds, since a codec is a constant that is built from theirs.
    fn declare(&mut self, name: &str) {
        let Some(container) = self.pending.remove(name) else { return };
        let Translation { ty, codec } = match container {
            ContainerFormat::UnitStruct => self.translate(&Format::Unit),
            ContainerFormat::NewTypeStruct(inner) => self.translate(&inner),
            ContainerFormat::TupleStruct(items) => self.translate(&Format::Tuple(items)),
            ContainerFormat::Struct(fields) => self.fields(&fields),
            ContainerFormat::Enum(variants) => self.variants(&variants.into_values().collect::<Vec<_>>()),
        };
        let space = if ty.starts_with('\n') { "" } else { " " };
        self.text +=
            &format!("\nexport type {name} ={space}{ty};\nexport const {name}: wire.Codec<{name}> = {codec};\n");
    }

    fn translate(&mut self, format: &Format) -> Translation {
        let (ty, codec) = match format {
            Format::TypeName(name) => {
                self.declare(name);
                return Translation { ty: name.clone(), codec: name.clone() };
            }
            Format::Unit => ("null".into(), "unit".into()),
            Format::Bool => ("boolean".into(), "bool".into()),
            Format::U16 => ("number".into(), "u16".into()),
            Format::U32 => ("number".into(), "u32".into()),
            Format::U64 => ("number".into(), "u64".into()),
            Format::Str => ("string".into(), "string".into()),
            Format::Bytes => ("Uint8Array".into(), "bytes".into()),
            Format::Option(some) => {
                let Translation { ty, codec } = self.translate(some);
                (format!("{ty} | null"), format!("option({codec})"))
            }
            Format::Seq(item) => {
                let Translation { ty, codec } = self.translate(item);
                (if ty.contains('|') { format!("({ty})[]") } else { format!("{ty}[]") }, format!("list({codec})"))
            }
            Format::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.translate(item)).collect();
                let [types, codecs] =
                    [join(&items, ", ", |it| it.ty.clone()), join(&items, ", ", |it| it.codec.clone())];
                (format!("[{types}]"), format!("tuple({codecs})"))
            }
            other => panic!("wire/postcard.ts has no codec for {other:?}: add one, and a line here"),
        };
        Translation { ty, codec: format!("wire.{codec}") }
    }

    fn fields(&mut self, fields: &[Named<Format>]) -> Translation {
        let fields: Vec<_> = fields.iter().map(|field| (&field.name, self.translate(&field.value))).collect();
        let types = join(&fields, "; ", |(name, it)| format!("{name}: {}", it.ty));
        let codecs = join(&fields, ", ", |(name, it)| format!("{name}: {}", it.codec));
        Translation { ty: format!("{{ {types} }}"), codec: format!("wire.struct({{ {codecs} }})") }
    }

    fn variants(&mut self, variants: &[Named<VariantFormat>]) -> Translation {
        if variants.iter().all(|variant| variant.value == VariantFormat::Unit) {
            let names = |between| join(variants, between, |variant| format!("{:?}", variant.name.to_lowercase()));
            return Translation { ty: names(" | "), codec: format!("wire.oneOf({})", names(", ")) };
        }
        let mut contents = |variant: &VariantFormat| match variant {
            VariantFormat::NewType(inner) => self.translate(inner),
            VariantFormat::Tuple(items) => self.translate(&Format::Tuple(items.clone())),
            VariantFormat::Struct(fields) => self.fields(fields),
            VariantFormat::Unit | VariantFormat::Variable(_) => self.translate(&Format::Unit),
        };
        let variants: Vec<_> = variants.iter().map(|variant| (&variant.name, contents(&variant.value))).collect();
        let ty = join(&variants, "", |(tag, it)| format!("\n  | {{ tag: \"{tag}\"; value: {} }}", it.ty));
        let codecs = join(&variants, "", |(tag, it)| format!("  {tag}: {},\n", it.codec));
        Translation { ty, codec: format!("wire.variants({{\n{codecs}}})") }
    }
}

fn join<T>(items: &[T], between: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(between)
}

#[test]
fn the_package_has_the_current_protocol() {
    let text = format!(
        "// Generated from the Rust types of `ephapax_session`, which say what each means. To renew it, run:\n//\n\
         //     {RENEW}\n\nimport * as wire from \"./postcard.ts\";\n"
    );
    let mut generator = Generator { pending: &mut registry(), text };
    for root in ["Request", "Response", "ReplayRequest", "ReplayResponse", "JournalRequest", "JournalResponse"] {
        generator.declare(root);
    }
    if env::var_os("UPDATE").is_some() {
        fs::write(FILE, &generator.text).unwrap();
    }
    let committed = fs::read_to_string(FILE).unwrap().replace("\r\n", "\n");
    assert!(committed == generator.text, "the package's wire/messages.ts is stale. Renew it with: {RENEW}");
}
