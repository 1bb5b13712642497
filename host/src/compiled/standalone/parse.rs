//! The sections of a module that this build made, taken apart for linking.

use anyhow::{Context, Result, bail};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, FunctionBody, GlobalSectionReader, Import, KnownCustom, Linking,
    Operator, Parser, Payload, RelocationEntry, SymbolInfo, TypeRef, TypeSectionReader,
};

#[derive(Default)]
pub struct ParsedModule<'a> {
    pub types: Option<TypeSectionReader<'a>>,
    /// The imported functions, with their types.
    pub imports: Vec<(Import<'a>, u32)>,
    /// The type and the body of each function after them.
    pub function_types: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    /// The function in each row of the one table.
    pub rows: Vec<Option<u32>>,
    pub pages: u64,
    pub globals: Option<GlobalSectionReader<'a>>,
    exports: Vec<(&'a str, u32)>,
    pub segments: Vec<DataSegment<'a>>,
    pub symbols: Vec<SymbolInfo<'a>>,
    /// Each with its position in the file, ascending.
    pub relocations: Vec<(usize, RelocationEntry)>,
}

pub struct DataSegment<'a> {
    pub address: usize,
    /// Where the bytes are in the file.
    pub position: usize,
    pub bytes: &'a [u8],
}

impl<'a> ParsedModule<'a> {
    pub fn new(wasm: &'a [u8]) -> Result<Self> {
        let (mut parsed, mut section_starts) = (ParsedModule::default(), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            section_starts.extend(payload.as_section().map(|(_, range)| range.start));
            parsed.add(payload, &section_starts)?;
        }
        parsed.relocations.sort_by_key(|&(position, _)| position);
        Ok(parsed)
    }

    /// The index of an exported function.
    pub fn export(&self, name: &str) -> Result<u32> {
        let found = self.exports.iter().find(|(exported, _)| *exported == name);
        found.map(|&(_, index)| index).with_context(|| format!("`{name}` is not exported"))
    }

    fn add(&mut self, payload: Payload<'a>, section_starts: &[usize]) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => self.types = Some(types),
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if let TypeRef::Func(ty) = import.ty {
                        self.imports.push((import, ty));
                    }
                }
            }
            Payload::FunctionSection(types) => self.function_types = types.into_iter().collect::<Result<_, _>>()?,
            Payload::MemorySection(memories) => self.pages = memories.into_iter().next().context("no memory")??.initial,
            Payload::GlobalSection(globals) => self.globals = Some(globals),
            Payload::ExportSection(exports) => {
                self.exports =
                    exports.into_iter().map(|it| it.map(|it| (it.name, it.index))).collect::<Result<_, _>>()?;
            }
            Payload::ElementSection(elements) => {
                for element in elements {
                    let element = element?;
                    let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(rows)) =
                        (element.kind, element.items)
                    else {
                        bail!("an element segment of an unknown kind")
                    };
                    self.rows.resize(constant(&offset_expr)?, None);
                    self.rows.extend(rows.into_iter().map(Result::ok));
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = &segment.kind else { bail!("a passive data segment") };
                    let (address, bytes) = (constant(offset_expr)?, segment.data);
                    self.segments.push(DataSegment { address, position: segment.range.end - bytes.len(), bytes });
                }
            }
            Payload::CustomSection(section) => self.add_custom(section.as_known(), section_starts)?,
            _ => {}
        }
        Ok(())
    }

    fn add_custom(&mut self, section: KnownCustom<'a>, section_starts: &[usize]) -> Result<()> {
        match section {
            KnownCustom::Linking(linking) => {
                for subsection in linking {
                    if let Linking::SymbolTable(symbols) = subsection? {
                        self.symbols = symbols.into_iter().collect::<Result<_, _>>()?;
                    }
                }
            }
            KnownCustom::Reloc(relocations) => {
                let start = section_starts.get(relocations.section_index() as usize).context("no such section")?;
                for entry in relocations.entries() {
                    self.relocations.push(entry.map(|entry| (start + entry.offset as usize, entry))?);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn constant(expression: &ConstExpr) -> Result<usize> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value as usize),
        _ => bail!("an offset is not a constant"),
    }
}
