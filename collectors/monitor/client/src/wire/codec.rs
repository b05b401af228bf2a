//! How plain values are laid out. Bytes, text and lists follow a `u32` count.

use std::ffi::OsString;
use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::VERSION;

/// Why bytes are not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformed {
    Version(u16),
    Because(&'static str),
}

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(theirs) => write!(
                out,
                "the monitor speaks version {theirs} of the protocol and the broker {VERSION}; \
                 upgrade the older one"
            ),
            Self::Because(reason) => write!(out, "a message is malformed: {reason}"),
        }
    }
}

impl std::error::Error for Malformed {}

pub(super) const CUT_SHORT: Malformed = Malformed::Because("it is cut short");
pub(super) const UNKNOWN: Malformed = Malformed::Because("it holds an unknown code");

/// A value with one layout in bytes.
pub trait Wire: Sized {
    /// Appends the value.
    fn put(&self, out: &mut Vec<u8>);
    /// Takes a value off the front.
    fn take(input: &mut &[u8]) -> Result<Self, Malformed>;
}

/// Reads a value that fills `bytes`.
pub fn decode<T: Wire>(mut bytes: &[u8]) -> Result<T, Malformed> {
    let value = T::take(&mut bytes)?;
    if bytes.is_empty() { Ok(value) } else { Err(Malformed::Because("bytes follow its end")) }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
            #[inline]
            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                let (bytes, rest) = input.split_first_chunk().ok_or(CUT_SHORT)?;
                *input = rest;
                Ok(Self::from_le_bytes(*bytes))
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, u128);

/// Lays a type out as another: `$to` gives that from `$value`, and `$from` the type from `$raw`.
macro_rules! laid_out_as {
    ($type:ty, $as:ty, |$value:ident| $to:expr, |$raw:ident| $from:expr) => {
        impl Wire for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                let $value = self;
                <$as>::put(&$to, out);
            }
            #[inline]
            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                let $raw = <$as>::take(input)?;
                $from.ok_or(UNKNOWN)
            }
        }
    };
}
pub(super) use laid_out_as;

laid_out_as!(bool, u8, |flag| u8::from(*flag), |byte| (byte < 2).then_some(byte == 1));
laid_out_as!(usize, u32, |n| u32::try_from(*n).unwrap_or(u32::MAX), |n| usize::try_from(n).ok());
laid_out_as!(Duration, u64, |span| span.as_nanos().try_into().unwrap_or(u64::MAX), |nanos| Some(
    Duration::from_nanos(nanos)
));
laid_out_as!(SystemTime, Duration, |t| t.duration_since(UNIX_EPOCH).unwrap_or_default(), |span| {
    UNIX_EPOCH.checked_add(span)
});

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().put(out);
    out.extend_from_slice(bytes);
}

impl Wire for Vec<u8> {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self, out);
    }
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let length = usize::take(input)?;
        input.split_off(..length).map(<[u8]>::to_vec).ok_or(CUT_SHORT)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), out);
    }
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Self::from_utf8(Vec::take(input)?).map_err(|_| Malformed::Because("its text is not UTF-8"))
    }
}

impl Wire for OsString {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), out);
    }
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Vec::take(input).map(Self::from_vec)
    }
}

impl Wire for PathBuf {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_os_str().as_bytes(), out);
    }
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        OsString::take(input).map(Self::from)
    }
}

/// The address as a `u128`, with IPv4 mapped into IPv6, and then the port.
impl Wire for SocketAddr {
    fn put(&self, out: &mut Vec<u8>) {
        match self.ip() {
            IpAddr::V4(address) => address.to_ipv6_mapped().to_bits().put(out),
            IpAddr::V6(address) => address.to_bits().put(out),
        }
        self.port().put(out);
    }
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self::new(Ipv6Addr::from(u128::take(input)?).to_canonical(), u16::take(input)?))
    }
}

pub(super) fn put_list<T: Wire>(items: &[T], out: &mut Vec<u8>) {
    items.len().put(out);
    items.iter().for_each(|item| item.put(out));
}

pub(super) fn take_list<T>(
    input: &mut &[u8],
    most: usize,
    mut take: impl FnMut(&mut &[u8]) -> Result<T, Malformed>,
) -> Result<Vec<T>, Malformed> {
    let count = usize::take(input)?;
    if count > most {
        return Err(Malformed::Because("a list is longer than the limit"));
    }
    // The count is only a claim, so it reserves little.
    let mut items = Vec::with_capacity(count.min(1024));
    for _ in 0..count {
        items.push(take(input)?);
    }
    Ok(items)
}
