//! Where variables are declared.

use super::gimli::{self, AttributeValue, DebuggingInformationEntry, Operation, UnitRef};
use super::{Reader, lines};
use crate::Location;

pub(crate) struct Variable {
    pub address: u64,
    /// The variable's name, without its namespace.
    pub name: String,
    pub declaration: Location,
}

/// The variables of a unit whose location is a plain address.
pub(crate) fn variables(unit: UnitRef<'_, Reader<'_>>) -> gimli::Result<Vec<Variable>> {
    let mut variables = Vec::new();
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.tag() == gimli::DW_TAG_variable
            && let Some(address) = address(unit, entry)?
            && let Some(name) = entry.attr_value(gimli::DW_AT_name)
            && let Some(declaration) = declaration(unit, entry)?
        {
            let name = unit.attr_string(name)?.to_string_lossy().into_owned();
            variables.push(Variable { address, name, declaration });
        }
    }
    Ok(variables)
}

fn address<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
) -> gimli::Result<Option<u64>> {
    let Some(AttributeValue::Exprloc(mut expression)) = entry.attr_value(gimli::DW_AT_location)
    else {
        return Ok(None);
    };
    // An operation that gimli does not know is one of AMD's extensions, not damage.
    match Operation::parse(&mut expression.0, unit.encoding()) {
        _ if !expression.0.is_empty() => Ok(None),
        Ok(Operation::Address { address }) => Ok(Some(address)),
        Ok(Operation::AddressIndex { index }) => unit.address(index).map(Some),
        _ => Ok(None),
    }
}

fn declaration<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
) -> gimli::Result<Option<Location>> {
    let line = entry.attr_value(gimli::DW_AT_decl_line).and_then(|line| line.udata_value());
    if let Some(AttributeValue::FileIndex(number)) = entry.attr_value(gimli::DW_AT_decl_file)
        && let Some(header) = unit.line_program.as_ref().map(|program| program.header())
        && let Some(file) = header.file(number)
    {
        let file = lines::path(unit, header, file)?;
        return Ok(Some(Location { file, line: line.unwrap_or(0) as u32, column: 0 }));
    }
    Ok(None)
}
