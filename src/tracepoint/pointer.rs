//! The kernel's extensions of `%p`.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::evaluate::SampleScope;
use super::expression::Expression;
use super::field::{write_bytes, write_hex, write_list};

/// Names addresses in the recorded kernel.
pub(crate) trait KernelSymbols {
    /// The function that holds `address`, and the address of its first byte.
    fn function(&mut self, address: u64) -> Option<(&str, u64)>;
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Pointer {
    Plain,
    Function { with_offset: bool },
    Mac,
    Ipv4,
    Ipv6 { is_short: bool },
    Socket { with_port: bool },
    Uuid,
}

impl Pointer {
    /// `letters` are all the letters and digits that follow `%p`.
    pub fn parse(letters: &[u8]) -> Option<Self> {
        Some(match letters {
            b"" | b"x" | b"K" => Self::Plain,
            b"s" | b"f" => Self::Function { with_offset: false },
            b"S" | b"F" | b"B" => Self::Function { with_offset: true },
            b"M" => Self::Mac,
            b"I4" => Self::Ipv4,
            b"I6" | b"I6c" => Self::Ipv6 { is_short: letters == b"I6c" },
            b"IS" | b"ISc" => Self::Socket { with_port: false },
            b"ISp" | b"ISpc" => Self::Socket { with_port: true },
            b"U" | b"Ub" => Self::Uuid,
            _ => return None,
        })
    }

    pub fn write(
        self,
        argument: &Expression,
        scope: &SampleScope,
        symbols: &mut dyn KernelSymbols,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let bytes = || scope.bytes(argument);
        match self {
            Self::Plain => match scope.integer(argument)?.bits {
                0 => out.extend_from_slice(b"(nil)"),
                address => write_hex(address, out),
            },
            Self::Function { with_offset } => {
                let address = scope.integer(argument)?.bits;
                let Some((name, start)) = symbols.function(address) else {
                    write_hex(address, out);
                    return Some(());
                };
                out.extend_from_slice(name.as_bytes());
                if with_offset {
                    out.push(b'+');
                    write_hex(address.wrapping_sub(start), out);
                }
            }
            Self::Mac => write_bytes(bytes()?.get(..6)?, b":", out),
            Self::Ipv4 => write!(out, "{}", Ipv4Addr::from(*bytes()?.first_chunk()?)).ok()?,
            Self::Ipv6 { is_short: true } => {
                write!(out, "{}", Ipv6Addr::from(*bytes()?.first_chunk::<16>()?)).ok()?;
            }
            Self::Ipv6 { is_short: false } => {
                let groups = bytes()?.get(..16)?.chunks(2);
                write_list(groups, b":", out, |group, out| write_bytes(group, b"", out));
            }
            Self::Socket { with_port: true } => write!(out, "{}", socket(bytes()?)?).ok()?,
            Self::Socket { with_port: false } => write!(out, "{}", socket(bytes()?)?.ip()).ok()?,
            Self::Uuid => {
                let id = bytes()?.get(..16)?;
                let groups = [&id[..4], &id[4..6], &id[6..8], &id[8..10], &id[10..]];
                write_list(groups, b"-", out, |group, out| write_bytes(group, b"", out));
            }
        }
        Some(())
    }
}

/// Reads a `sockaddr_in` or a `sockaddr_in6`.
fn socket(bytes: &[u8]) -> Option<SocketAddr> {
    let (&[family, _, high, low], rest) = bytes.split_first_chunk()?;
    let address = match family.into() {
        libc::AF_INET => IpAddr::from(*rest.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*rest.get(4..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes([high, low])))
}
