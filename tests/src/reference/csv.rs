//! The built-ins of `Csv`, for the default options and for clean text with commas. Of other text it knows nothing.

use ephapax_compiler::typed::{DataKind, Type};

use super::{
    Evaluator,
    builtins::insert,
    mapping::word,
    types::RunType,
    value::{Floats, Value},
};

fn has_defaults(options: &Value) -> bool {
    options.parts().iter().map(Value::to_text).eq(["", "", "", "", "true", "0", "true", "false"])
}

fn is_formula(text: &str) -> bool {
    text.chars().find(|&letter| letter != '\'').is_some_and(|first| "=+-@\t\r".contains(first))
}

fn text_cell(text: &str) -> String {
    let guarded = if is_formula(text) { format!("'{text}") } else { text.into() };
    let needs_quotes = text.contains(['"', ',', ';', '\t', '\r', '\n'])
        || text.starts_with([' ', '\u{feff}', '\x0c'])
        || text.ends_with(' ')
        || text.to_lowercase().starts_with("sep=");
    if needs_quotes { format!("\"{}\"", guarded.replace('"', "\"\"")) } else { guarded }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Variant(data, _, fields) if data.kind == DataKind::Option => {
            fields.first().map(cell).unwrap_or_default()
        }
        Value::String(_) | Value::Variant(..) => text_cell(&word(value)),
        number if word(number) == "-inf" => text_cell("-inf"),
        other => word(other),
    }
}

/// The rows that are not blank.
fn split(text: &str) -> Option<Vec<Vec<String>>> {
    let (mut rows, mut row, mut quoted_cells, mut rest) = (Vec::new(), Vec::<String>::new(), 0, text);
    while !rest.is_empty() || !row.is_empty() {
        let mut cell = String::new();
        if rest.starts_with('"') {
            quoted_cells += 1;
            while let Some(inside) = rest.strip_prefix('"') {
                let run;
                (run, rest) = inside.split_once('"')?;
                cell.extend([run, if rest.starts_with('"') { "\"" } else { "" }]);
            }
        } else {
            let plain;
            (plain, rest) = rest.split_at(rest.find([',', '\n', '\r']).unwrap_or(rest.len()));
            let is_unusual = plain.contains([';', '\t', '\u{feff}'])
                || plain.trim() != plain
                || plain.to_lowercase().starts_with("sep=");
            cell += (!is_unusual).then_some(plain)?;
        }
        row.push(cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(&cell).into());
        if let Some(next) = rest.strip_prefix(',') {
            rest = next;
            continue;
        }
        rest = ["\r\n", "\n", "\r"].iter().find_map(|end| rest.strip_prefix(end)).or(rest.is_empty().then_some(""))?;
        let (row, quoted_cells) = (std::mem::take(&mut row), std::mem::take(&mut quoted_cells));
        rows.extend((quoted_cells == 1 || row.iter().any(|cell| !cell.is_empty())).then_some(row));
    }
    Some(rows)
}

impl<'p> Evaluator<'p> {
    pub fn write_csv(&self, ty: &RunType<'p>, job: &Value<'p>) -> Option<Value<'p>> {
        let [rows, options] = job.parts() else { return None };
        let mut lines: Vec<Vec<String>> = has_defaults(options).then(Vec::new)?;
        if let Type::Map(..) = ty.outer {
            let entries = |row: &Value<'p>| if let Value::Map(entries) = row { entries.to_vec() } else { Vec::new() };
            let mut columns = Vec::new();
            rows.parts().iter().flat_map(entries).for_each(|(key, _)| insert(&mut columns, key, Value::Unit));
            lines.extend((!columns.is_empty()).then(|| columns.iter().map(|column| cell(&column.0)).collect()));
            for row in rows.parts().iter().map(entries) {
                let under =
                    |key| row.iter().find(|entry| entry.0.equals(key, Floats::Total)).map(|entry| cell(&entry.1));
                lines.push(columns.iter().map(|column| under(&column.0).unwrap_or_default()).collect());
            }
        } else {
            if let Type::Named(data, _) = ty.outer {
                let record = &self.program.data[*data].variants[0];
                lines.push((0..record.fields.len()).map(|at| text_cell(record.json_field(at))).collect());
            }
            lines.extend(rows.parts().iter().map(|row| row.parts().iter().map(cell).collect()));
        }
        let line = |cells: &Vec<String>| {
            let mark = if !cells.is_empty() && cells.iter().all(String::is_empty) { "\"\"" } else { "" };
            format!("{mark}{}\n", cells.join(","))
        };
        Some(Value::text(&lines.iter().map(line).collect::<String>()))
    }

    /// The reference reads its input in one part, so no text is ever left.
    pub fn read_csv(&self, ty: &RunType<'p>, text: &str, progress: &Value<'p>) -> Option<Value<'p>> {
        let rows = split(text).filter(|_| has_defaults(&progress.parts()[0]))?;
        let rows = match (ty.outer, rows.split_first()) {
            (_, None) => Vec::new(),
            (Type::List(item), _) => {
                let item = ty.arguments.resolve(self.program, *item);
                let list =
                    |row: &Vec<String>| row.iter().map(|text| self.read_cell(&item, text)).collect::<Option<_>>();
                rows.iter().map(|row| list(row).map(Value::List)).collect::<Option<_>>()?
            }
            (_, Some((header, rows))) => {
                let is_plain = |(at, name): (usize, &String)| {
                    !name.is_empty() && name.trim() == name && !header[..at].contains(name)
                };
                (header.iter().enumerate().all(is_plain) && rows.iter().all(|row| row.len() == header.len()))
                    .then_some(())?;
                self.named_rows(ty, header, rows)?
            }
        };
        Some(Value::Tuple([Value::List(rows.into()), Value::text(""), Value::text(""), progress.clone()].into()))
    }

    fn named_rows(&self, ty: &RunType<'p>, header: &[String], rows: &[Vec<String>]) -> Option<Vec<Value<'p>>> {
        if let Type::Map(_, value) = ty.outer {
            let value = ty.arguments.resolve(self.program, *value);
            let entry = |(name, text): (&String, &String)| Some((Value::text(name), self.read_cell(&value, text)?));
            return rows
                .iter()
                .map(|row| header.iter().zip(row).map(entry).collect::<Option<_>>().map(Value::Map))
                .collect();
        }
        let Type::Named(data, arguments) = ty.outer else { return None };
        let (data, arguments) = (&self.program.data[*data], ty.arguments.resolve_all(self.program, arguments));
        let record = &data.variants[0];
        let column = |at| header.iter().position(|name| name.to_lowercase() == record.json_field(at).to_lowercase());
        let columns: Vec<usize> = (0..record.fields.len()).map(column).collect::<Option<_>>()?;
        (header.len() == columns.len() && (0..header.len()).all(|at| columns.contains(&at))).then_some(())?;
        let fields = |row: &Vec<String>| {
            let cells = record.fields.iter().zip(&columns);
            cells
                .map(|(&ty, &at)| self.read_cell(&arguments.resolve(self.program, ty), &row[at]))
                .collect::<Option<_>>()
        };
        rows.iter().map(|row| Some(Value::Variant(data, 0, fields(row)?))).collect()
    }

    fn read_cell(&self, ty: &RunType<'p>, text: &str) -> Option<Value<'p>> {
        match self.inside_option(ty) {
            Some(_) if text.is_empty() => Some(self.option(None)),
            Some(inner) => Some(self.option(Some(self.read_word(&inner, text)?))),
            None => self.read_word(ty, text),
        }
    }
}
