//! `@json`: the names that fields and constructors have in JSON and CSV, and the tags of sums.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use crate::{
    check::{pass::Pass, suggest},
    diagnostic::{Code, Diagnostic},
    syntax::ast::{self, AttributeArgument},
    typed::{DataId, DataKind, Head, JsonNames},
};

type Rule = fn(&str) -> String;

const RULES: [(&str, Rule); 8] = [
    ("camelCase", str::to_lower_camel_case),
    ("PascalCase", str::to_upper_camel_case),
    ("snake_case", str::to_snake_case),
    ("SCREAMING_SNAKE_CASE", str::to_shouty_snake_case),
    ("kebab-case", str::to_kebab_case),
    ("SCREAMING-KEBAB-CASE", str::to_shouty_kebab_case),
    ("lowercase", str::to_lowercase),
    ("UPPERCASE", str::to_uppercase),
];

/// What `@json` may say where it stands. The empty key is that of a new name.
struct Place {
    keys: &'static [&'static str],
    hint: &'static str,
}

const FIELD: Place = Place { keys: &[""], hint: "on a field it takes a name, as in `@json(\"unit-price\")`" };
const CONSTRUCTOR: Place = Place {
    keys: &["", "rename_all"],
    hint: "on a constructor it takes a name, as in `@json(\"refund\")`, and `rename_all` for its fields",
};
const RECORD: Place = Place {
    keys: &["rename_all"],
    hint: "on a record it takes only a rule, as in `@json(rename_all = \"camelCase\")`",
};
const SUM: Place = Place {
    keys: &["tag", "rename_all", "rename_all_fields"],
    hint: "on a sum it takes `tag`, `rename_all` and `rename_all_fields`, as in `@json(tag = \"type\")`",
};

/// What the `@json`s of one declaration say.
#[derive(Default)]
struct Settings<'a> {
    name: Option<&'a str>,
    tag: Option<&'a str>,
    rule: Option<Rule>,
    field_rule: Option<Rule>,
}

/// The names that one object or one sum has used so far, each with what it stands for.
type Taken = HashMap<String, ast::Name>;

impl Pass<'_> {
    pub(super) fn name_record_in_json(&mut self, data: DataId, item: &ast::Item, fields: &[ast::Field]) {
        let rule = self.json_settings(&item.attributes, &RECORD).rule;
        self.data[data].variants[0].json.fields = self.json_fields(fields, rule, None);
    }

    pub(super) fn name_sum_in_json(&mut self, data: DataId, item: &ast::Item, variants: &[ast::Variant]) {
        let sum = self.json_settings(&item.attributes, &SUM);
        let may_clash = sum.rule.is_some() || variants.iter().any(|variant| !variant.attributes.is_empty());
        let mut taken = Taken::default();
        for (index, variant) in variants.iter().enumerate() {
            let own = self.json_settings(&variant.attributes, &CONSTRUCTOR);
            let name = if may_clash { self.json_name(variant.name, own.name, sum.rule, &mut taken) } else { None };
            let fields = self.json_fields(variant.named_fields(), own.rule.or(sum.field_rule).or(sum.rule), sum.tag);
            self.solver.spend(sum.tag.map_or(0, |tag| tag.len() / 4));
            self.data[data].variants[index].json = JsonNames { name, tag: sum.tag.map(String::from), fields };
        }
    }

    /// A tag shares its object with the fields, so they need names. Call it once all types have their fields.
    pub(super) fn check_tagged_fields(&mut self, data: DataId, variants: &[ast::Variant]) {
        for (index, written) in variants.iter().enumerate() {
            let variant = &self.data[data].variants[index];
            let Some(tag) = variant.json.tag.as_ref() else { return };
            let heads: Vec<Head> = variant.fields.iter().map(|&field| self.solver.types.facts(field).head).collect();
            let report = match heads[..] {
                _ if !variant.field_names.is_empty() => continue,
                [] | [Head::Error] => continue,
                [Head::Named(record)] if self.data[record].kind == DataKind::Record => {
                    let fields = &self.data[record].variants[0];
                    self.solver.spend(fields.fields.len());
                    let Some(at) = (0..fields.fields.len()).find(|&at| fields.json_field(at) == tag) else { continue };
                    tag_clash(&fields.field_names[at], tag, written.name.span)
                }
                _ => {
                    let title = format!("the fields of `{}` need names, to stand beside the tag", variant.name);
                    Diagnostic::new(Code::BadDeclaration, written.name.span, title)
                        .hint(format!("write `{} {{ value: … }}`, or give it one field that is a record", variant.name))
                }
            };
            self.report(report);
        }
    }

    fn json_fields(&mut self, fields: &[ast::Field], rule: Option<Rule>, tag: Option<&str>) -> Vec<Option<String>> {
        if rule.is_none() && tag.is_none() && fields.iter().all(|field| field.attributes.is_empty()) {
            return Vec::new();
        }
        let (mut taken, mut names) = (Taken::default(), Vec::new());
        for field in fields {
            let given = self.json_settings(&field.attributes, &FIELD).name;
            let (name, declared) =
                (self.json_name(field.name, given, rule, &mut taken), &self.names[field.name.symbol]);
            if let Some(tag) = tag.filter(|&tag| tag == name.as_deref().unwrap_or(declared)) {
                self.report(tag_clash(declared, tag, field.name.span));
            }
            names.push(name);
        }
        names
    }

    /// The name in JSON, unless that is the declared one.
    fn json_name(
        &mut self,
        of: ast::Name,
        given: Option<&str>,
        rule: Option<Rule>,
        taken: &mut Taken,
    ) -> Option<String> {
        let declared = &self.names[of.symbol];
        let name = given.map(String::from).or_else(|| rule.map(|rule| rule(declared))).filter(|name| name != declared);
        let used = name.as_deref().unwrap_or(declared);
        if let Some(first) = taken.insert(used.into(), of).filter(|first| first.symbol != of.symbol) {
            let (one, other) = (self.word(first.symbol), self.word(of.symbol));
            let title = format!("`{one}` and `{other}` are both {:?} in JSON", suggest::shorten(used));
            let report = Diagnostic::new(Code::Duplicate, of.span, title).also(first.span, "first here");
            self.report(report.hint("give one of them another name with `@json(\"…\")`"));
        }
        name
    }

    fn json_settings<'a>(&mut self, attributes: &'a [ast::Attribute], place: &Place) -> Settings<'a> {
        let (mut settings, mut given) = (Settings::default(), Vec::new());
        for attribute in attributes {
            let misused = |span, title: &str| Diagnostic::new(Code::BadDeclaration, span, title).hint(place.hint);
            if &self.names[attribute.name.symbol] != "json" {
                continue;
            }
            if attribute.arguments.is_empty() {
                self.report(misused(attribute.name.span, "`@json` needs an argument"));
            }
            for argument in &attribute.arguments {
                let (key, text, span) = match argument {
                    AttributeArgument::Text { key, text, span } => (key, text.as_str(), *span),
                    AttributeArgument::Name(name) => {
                        self.report(misused(name.span, "`@json` takes text in quotes"));
                        continue;
                    }
                };
                let (word, at) = key.map_or(("", span), |key| (&self.names[key.symbol], key.span));
                let described = if word.is_empty() { "a name".into() } else { format!("`{}`", suggest::shorten(word)) };
                match place.keys.iter().find(|&&key| key == word) {
                    None => self.report(misused(at, &format!("`@json` does not take {described} here"))),
                    Some(key) if given.contains(key) => {
                        self.report(Diagnostic::new(
                            Code::Duplicate,
                            at,
                            format!("`@json` is given {described} twice"),
                        ));
                    }
                    Some(&key) => {
                        given.push(key);
                        match key {
                            "" => settings.name = Some(text),
                            "tag" => settings.tag = Some(text),
                            "rename_all" => settings.rule = self.rule(text, span),
                            _ => settings.field_rule = self.rule(text, span),
                        }
                    }
                }
            }
        }
        settings
    }

    fn rule(&mut self, name: &str, span: Span) -> Option<Rule> {
        let rule = RULES.iter().find(|rule| rule.0 == name).map(|rule| rule.1);
        if rule.is_none() {
            let title = format!("{:?} is not a rule for names", suggest::shorten(name));
            let hint = format!("the rules are \"{}\"", RULES.map(|rule| rule.0).join("\", \""));
            self.report(Diagnostic::new(Code::BadDeclaration, span, title).hint(hint));
        }
        rule
    }
}

fn tag_clash(field: &str, tag: &str, span: Span) -> Diagnostic {
    let title =
        format!("the field `{}` and the tag are both {:?} in JSON", suggest::shorten(field), suggest::shorten(tag));
    Diagnostic::new(Code::Duplicate, span, title).hint("give the field another name with `@json(\"…\")`")
}
