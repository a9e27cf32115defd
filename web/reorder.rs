//! Sorts a WebAssembly module's functions by name, and drops the names. wasm-bindgen leaves them in order of size,
//! which scatters the copies of generic code too far apart for gzip. Sorted, a game is a fifteenth smaller.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, FunctionSectionReader, KnownCustom, Name, Parser, Payload, TypeRef,
};

type Rewritten<T = ()> = Result<T, reencode::Error<Infallible>>;

struct Order {
    imports: u32,
    /// For each of the module's own functions, its new place among those.
    places: Vec<u32>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: reorder FILE.wasm")?;
    let (original, mut module) = (std::fs::read(&path)?, Module::new());
    Order::of(&original)?.parse_core_module(&mut module, Parser::new(0), &original)?;
    Ok(std::fs::write(path, module.finish())?)
}

impl Order {
    fn of(module: &[u8]) -> wasmparser::Result<Self> {
        let (mut imports, mut sizes, mut names) = (0, Vec::new(), HashMap::new());
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imports += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::CodeSectionEntry(body) => sizes.push(body.range().len()),
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(parts) = section.as_known() else { continue };
                    for part in parts {
                        let Name::Function(functions) = part? else { continue };
                        for function in functions {
                            let function = function?;
                            names.insert(function.index, sort_key(function.name));
                        }
                    }
                }
                _ => {}
            }
        }
        let mut sorted = Vec::from_iter(0..sizes.len() as u32);
        sorted.sort_by_key(|own| (names.get(&(imports + own)), sizes[*own as usize]));
        let mut places = vec![0; sorted.len()];
        (0..).zip(sorted).for_each(|(place, own)| places[own as usize] = place);
        Ok(Self { imports, places })
    }

    fn arrange<T>(&self, section: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(self.places.iter().zip(section));
        items.sort_by_key(|(place, _)| *place);
        items.into_iter().map(|(_, item)| item).collect()
    }
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Rewritten<u32> {
        let own = index.checked_sub(self.imports);
        Ok(own.map_or(index, |own| self.imports + self.places[own as usize]))
    }

    fn parse_function_section(
        &mut self,
        types: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Rewritten {
        for index in self.arrange(section) {
            types.function(index?);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader,
    ) -> Rewritten {
        self.arrange(section).into_iter().try_for_each(|body| self.parse_function_body(code, body?))
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: wasmparser::CustomSectionReader,
    ) -> Rewritten {
        Ok(())
    }
}

/// It has no hash, and for `<Type as Trait>::method` the trait comes first.
fn sort_key(name: &str) -> (&str, &str) {
    let name = name.rsplit_once("::h").map_or(name, |(path, _)| path);
    name.rsplit_once(" as ").map_or((name, ""), |(owner, method)| (method, owner))
}
