//! The JSON Schema of a type, by the mapping of `docs/json.md`.
//!
//! A record or a sum is written where it stands, since that is what models read best. One that is used twice, contains
//! itself or lies deep is written once under `$defs`, so a schema is no larger than the declarations of its type.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{FieldShape, Shape, ShapeId, Style, VariantShape},
    collections::HashMap,
};

use super::{array, object, string};

const DEEPEST: u32 = 12;

/// JSON text. A part that has no JSON is `false`, which nothing matches.
pub fn schema(shapes: &[Shape], root: ShapeId) -> String {
    let mut writer =
        SchemaWriter { shapes, uses: count_uses(shapes, root), defined: Vec::new(), names: HashMap::default() };
    let mut members = writer.members(root, 0);
    let mut definitions = Vec::new();
    while let Some(&id) = writer.defined.get(definitions.len()) {
        definitions.push((writer.names[&id].clone(), schema_of(writer.outer_layer(id, 0))));
    }
    if let Some(members) = members.as_mut().filter(|_| !definitions.is_empty()) {
        members.push(("$defs", object(definitions)));
    }
    schema_of(members)
}

/// The keywords of a schema with their values, if any JSON matches it.
type Members = Option<Vec<(&'static str, String)>>;

fn schema_of(members: Members) -> String {
    members.map_or_else(|| "false".into(), object)
}

fn of_type(name: &str, more: impl IntoIterator<Item = (&'static str, String)>) -> Members {
    Some([("type", string(name))].into_iter().chain(more).collect())
}

fn count_uses(shapes: &[Shape], root: ShapeId) -> HashMap<ShapeId, u32> {
    let (mut uses, mut unvisited) = (HashMap::default(), vec![root]);
    while let Some(id) = unvisited.pop() {
        let shape = &shapes[id.index()];
        let count = uses.entry(id).or_insert(0);
        *count += 1;
        match shape {
            _ if *count > 1 && may_be_defined(shape) || *count > 2 => {}
            Shape::List { item, .. } => unvisited.push(*item),
            Shape::Map { key, value, .. } => unvisited.extend([key, value]),
            Shape::Data { variants, .. } => {
                unvisited.extend(variants.iter().flat_map(|it| &it.fields).map(|it| it.shape))
            }
            _ => {}
        }
    }
    uses
}

fn may_be_defined(shape: &Shape) -> bool {
    matches!(shape, Shape::Data { style: Style::Record | Style::Sum | Style::Result | Style::Tuple, .. })
}

struct SchemaWriter<'a> {
    shapes: &'a [Shape],
    uses: HashMap<ShapeId, u32>,
    /// What belongs under `$defs`.
    defined: Vec<ShapeId>,
    names: HashMap<ShapeId, String>,
}

impl SchemaWriter<'_> {
    fn schema(&mut self, id: ShapeId, depth: u32) -> String {
        schema_of(self.members(id, depth + 1))
    }

    fn members(&mut self, id: ShapeId, depth: u32) -> Members {
        let shape = &self.shapes[id.index()];
        if depth < DEEPEST && !(may_be_defined(shape) && self.uses[&id] > 1) {
            return self.outer_layer(id, depth);
        }
        let name = self.names.entry(id).or_insert_with(|| {
            self.defined.push(id);
            let declared = if let Shape::Data { name, .. } = shape { name.as_str() } else { "" };
            // The number tells `Tree<I32>` from `Tree<String>`, and a reference must be plain ASCII.
            format!("{}{}", declared.replace(|it: char| !it.is_ascii_alphanumeric(), ""), self.defined.len())
        });
        Some(vec![("$ref", string(&format!("#/$defs/{name}")))])
    }

    fn outer_layer(&mut self, id: ShapeId, depth: u32) -> Members {
        let integer =
            |min: i64, max: i64| of_type("integer", [("minimum", format!("{min}")), ("maximum", format!("{max}"))]);
        match &self.shapes[id.index()] {
            Shape::Unit => of_type("null", []),
            Shape::Bool => of_type("boolean", []),
            Shape::I32 => integer(i32::MIN.into(), i32::MAX.into()),
            Shape::I64 => of_type("integer", [("format", string("int64"))]),
            Shape::F32 | Shape::F64 => of_type("number", []),
            Shape::Decimal => {
                Some(vec![("type", array(["number", "string"].map(string))), ("format", string("decimal"))])
            }
            Shape::String => of_type("string", []),
            Shape::Date => of_type("string", [("format", string("date"))]),
            Shape::Time => of_type("string", [("format", string("date-time"))]),
            Shape::Function | Shape::Handle { .. } => None,
            Shape::List { item, .. } => of_type("array", [("items", self.schema(*item, depth))]),
            Shape::Map { key, value, .. } => {
                let keys = match &self.shapes[key.index()] {
                    Shape::String => None,
                    Shape::I32 | Shape::I64 => Some(object([("pattern", string("^-?[0-9]+$"))])),
                    Shape::Date | Shape::Time => Some(self.schema(*key, depth)),
                    Shape::Data { style: Style::Sum, variants, .. }
                        if variants.iter().all(|it| it.fields.is_empty()) =>
                    {
                        Some(object([("enum", array(variants.iter().map(|it| string(it.json_name()))))]))
                    }
                    _ => return None,
                };
                let values = ("additionalProperties", self.schema(*value, depth));
                of_type("object", keys.map(|keys| ("propertyNames", keys)).into_iter().chain([values]))
            }
            Shape::Data { style, variants, .. } => self.data(*style, variants, depth),
        }
    }

    fn data(&mut self, style: Style, variants: &[VariantShape], depth: u32) -> Members {
        match style {
            Style::Json => Some(Vec::new()),
            Style::Regex => None,
            Style::Set => {
                let item = self.schema(crate::link::set_item(self.shapes, variants)?, depth);
                of_type("array", [("items", item), ("format", string("set"))])
            }
            Style::Option => {
                let some = self.schema(variants[1].fields[0].shape, depth);
                Some(vec![("anyOf", array([some, schema_of(of_type("null", []))]))])
            }
            Style::Tuple => self.tuple(&variants[0].fields, depth),
            Style::Record => self.record(None, &variants[0].fields, depth),
            _ if variants.iter().all(|it| it.fields.is_empty() && it.json_tag.is_none()) => {
                of_type("string", [("enum", array(variants.iter().map(|it| string(it.json_name()))))])
            }
            Style::Sum | Style::Result => {
                Some(vec![("anyOf", array(variants.iter().map(|variant| schema_of(self.constructor(variant, depth)))))])
            }
        }
    }

    fn constructor(&mut self, variant: &VariantShape, depth: u32) -> Members {
        let name = vec![("const", string(variant.json_name()))];
        let contents = match (&variant.json_tag, &variant.fields[..]) {
            (Some(tag), fields) => {
                let held =
                    fields.first().filter(|_| !variant.is_json_object()).map(|it| &self.shapes[it.shape.index()]);
                let fields = if let Some(Shape::Data { variants, .. }) = held { &variants[0].fields } else { fields };
                return self.record(Some((tag, object(name))), fields, depth);
            }
            (None, []) => return Some(name),
            (None, fields) if variant.has_named_fields() => schema_of(self.record(None, fields, depth)),
            (None, [only]) => self.schema(only.shape, depth),
            (None, fields) => schema_of(self.tuple(fields, depth)),
        };
        let (key, closed) = (variant.json_name(), ("additionalProperties", "false".into()));
        of_type("object", [("properties", object([(key, contents)])), ("required", array([string(key)])), closed])
    }

    fn tuple(&mut self, fields: &[FieldShape], depth: u32) -> Members {
        let (items, count) =
            (array(fields.iter().map(|field| self.schema(field.shape, depth))), format!("{}", fields.len()));
        of_type("array", [("prefixItems", items), ("minItems", count.clone()), ("maxItems", count)])
    }

    fn record(&mut self, tag: Option<(&str, String)>, fields: &[FieldShape], depth: u32) -> Members {
        let is_optional =
            |field: &FieldShape| matches!(self.shapes[field.shape.index()], Shape::Data { style: Style::Option, .. });
        let required = fields.iter().filter(|field| !is_optional(field)).map(FieldShape::json_name);
        let required = array(tag.iter().map(|(key, _)| *key).chain(required).map(string));
        let properties = fields.iter().map(|field| (field.json_name(), self.schema(field.shape, depth)));
        of_type("object", [("properties", object(tag.into_iter().chain(properties))), ("required", required)])
    }
}
