//! Writes an extern's signature as a host would: aliases resolved, and records and sums by their parts.
//!
//! With `type Point = { x: I32 }`, `fn far(p: Point): Bool` is `fn({ x: I32 }) -> Bool`.

use alloc::{format, string::String};

use ephapax_runtime::bytecode::{Extern, FieldShape, Shape, ShapeId, Style, VariantShape};

/// Past about this many bytes the rest is `…`. That also ends a type that contains itself.
const LONGEST: usize = 300;

pub fn function(declared: &Extern, shapes: &[Shape]) -> String {
    let mut writer = SignatureWriter { text: String::new(), shapes };
    writer.list(["fn(", ", ", ") -> "], &declared.params, |writer, param| {
        writer.text += if param.borrowed { "&" } else { "" };
        writer.shape(param.shape);
    });
    writer.shape(declared.result);
    writer.text
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The `File` of `files.File`.
pub fn bare(qualified: &str) -> &str {
    qualified.rsplit('.').next().unwrap_or_default()
}

/// The `T` of `Set<T>`.
pub fn set_item(shapes: &[Shape], variants: &[VariantShape]) -> Option<ShapeId> {
    if let Shape::Map { key, .. } = shapes[variants[0].fields[0].shape.index()] { Some(key) } else { None }
}

struct SignatureWriter<'a> {
    text: String,
    shapes: &'a [Shape],
}

impl SignatureWriter<'_> {
    fn list<T>(&mut self, [open, between, close]: [&str; 3], items: &[T], write: impl Fn(&mut Self, &T)) {
        self.text += open;
        for (index, item) in items.iter().enumerate() {
            self.text += if index == 0 { "" } else { between };
            if self.text.len() > LONGEST {
                self.text.push('…');
                break;
            }
            write(self, item);
        }
        self.text += close;
    }

    fn shapes(&mut self, open: &str, shapes: &[ShapeId], close: &str) {
        self.list([open, ", ", close], shapes, |writer, &shape| writer.shape(shape));
    }

    fn fields(&mut self, fields: &[FieldShape]) {
        self.list(["(", ", ", ")"], fields, |writer, field| writer.shape(field.shape));
    }

    fn named_fields(&mut self, fields: &[FieldShape]) {
        self.list(["{ ", ", ", " }"], fields, |writer, field| {
            writer.name(field.json_name());
            writer.text += ": ";
            writer.shape(field.shape);
        });
    }

    /// A name in JSON, which is in quotes unless it is a word.
    fn name(&mut self, name: &str) {
        let is_word = !name.is_empty() && name.chars().all(is_in_word);
        self.text += &if is_word { name.into() } else { format!("{name:?}") };
    }

    fn shape(&mut self, id: ShapeId) {
        self.text += match &self.shapes[id.index()] {
            Shape::Unit => "()",
            Shape::Bool => "Bool",
            Shape::I32 => "I32",
            Shape::I64 => "I64",
            Shape::F32 => "F32",
            Shape::F64 => "F64",
            Shape::String => "String",
            Shape::Decimal => "Decimal",
            Shape::Date => "Date",
            Shape::Time => "Time",
            Shape::Function => "fn",
            Shape::Handle { name, .. } => bare(name),
            Shape::List { item, .. } => return self.shapes("[", &[*item], "]"),
            Shape::Map { key, value, .. } => return self.shapes("Map<", &[*key, *value], ">"),
            Shape::Data { style, variants, .. } => return self.data(*style, variants),
        };
    }

    fn data(&mut self, style: Style, variants: &[VariantShape]) {
        let only_field = |variant: usize| variants[variant].fields[0].shape;
        match style {
            Style::Json => self.text += "Json",
            Style::Regex => self.text += "Regex",
            Style::Set => self.shapes("Set<", set_item(self.shapes, variants).as_slice(), ">"),
            Style::Option => self.shapes("Option<", &[only_field(1)], ">"),
            Style::Result => self.shapes("Result<", &[only_field(0), only_field(1)], ">"),
            Style::Tuple => self.fields(&variants[0].fields),
            Style::Record => self.named_fields(&variants[0].fields),
            Style::Sum => {
                self.text += "<";
                if let Some(tag) = &variants[0].json_tag {
                    self.name(tag);
                    self.text += ": ";
                }
                self.list(["", " | ", ">"], variants, |writer, variant| {
                    writer.name(variant.json_name());
                    if variant.has_named_fields() {
                        writer.text += " ";
                        writer.named_fields(&variant.fields);
                    } else if !variant.fields.is_empty() {
                        writer.fields(&variant.fields);
                    }
                });
            }
        }
    }
}
