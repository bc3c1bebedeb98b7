//! The system's libpfm4, which knows the vendors' names for events.
//!
//! It is loaded at its first use. Linked in, its tables would cost every start 41,000 relocations,
//! and would know only the processors that existed when prec was built.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::{Mutex, OnceLock};

use prec_kernel_abi::attr::Attr;

use super::linking;
use super::poison::IgnorePoison;
use crate::error::{Error, ErrorKind, Result};

/// `PFM_OS_PERF_EVENT_EXT`: encode for perf events, and accept `period=`, `precise=` and the like.
const PERF_EVENTS: c_int = 2;
/// `PFM_ERR_NOTFOUND`.
const NOT_FOUND: c_int = -4;
/// libpfm4 writes past an array of 64 if a name has more parts, and one part can stand for several.
const MOST_PARTS: usize = 16;

/// The privilege levels of an event whose name gives none.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DefaultLevels {
    /// `PFM_PLM3`.
    User = 0x08,
    /// Also `PFM_PLM0` and `PFM_PLMH`.
    All = 0x19,
}

/// A kind of PMU that libpfm4 has a table for.
#[derive(Clone, Debug)]
pub(crate) struct PmuModel {
    /// Such as `spr`.
    pub name: &'static str,
    /// Such as `Intel SapphireRapid`.
    pub description: &'static str,
    pub is_core: bool,
    /// libpfm4 has found it in this machine.
    pub is_present: bool,
    /// It has the few events that every processor of the vendor has.
    pub is_architectural: bool,
    first_event: c_int,
}

#[derive(Clone, Debug)]
pub(crate) struct ModelEvent {
    pub name: &'static str,
    pub description: &'static str,
    pub code: u64,
    index: c_int,
    attributes: c_int,
}

/// A variant of an event, such as `L3_MISS` of `MEM_LOAD_RETIRED`.
#[derive(Clone, Debug)]
pub(crate) struct UnitMask {
    pub name: &'static str,
    pub description: &'static str,
}

/// `pfm_pmu_info_t`. These four structures have their first layout, which every release takes.
#[derive(Default)]
#[repr(C)]
struct RawPmu {
    name: *const c_char,
    description: *const c_char,
    size: usize,
    id: c_int,
    kind: c_int,
    events: c_int,
    first_event: c_int,
    max_encoding: c_int,
    counters: c_int,
    fixed_counters: c_int,
    flags: u32,
}

/// `pfm_event_info_t`.
#[derive(Default)]
#[repr(C)]
struct RawEvent {
    name: *const c_char,
    description: *const c_char,
    equivalent: *const c_char,
    size: usize,
    code: u64,
    pmu: c_int,
    data_type: c_int,
    index: c_int,
    attributes: c_int,
    reserved: c_int,
    flags: u32,
}

/// `pfm_event_attr_info_t`.
#[derive(Default)]
#[repr(C)]
struct RawAttribute {
    name: *const c_char,
    description: *const c_char,
    equivalent: *const c_char,
    size: usize,
    code: u64,
    kind: c_int,
    index: c_int,
    control: c_int,
    flags: u32,
    default: u64,
}

/// `pfm_perf_encode_arg_t`.
#[derive(Default)]
#[repr(C)]
struct RawEncoding {
    attr: *mut Attr,
    full_name: *mut *mut c_char,
    size: usize,
    index: c_int,
    cpu: c_int,
    flags: c_int,
    padding: c_int,
}

/// The library's functions, with the types that `pfmlib.h` declares.
#[derive(Debug)]
struct PfmFunctions {
    pmu: unsafe extern "C" fn(c_int, *mut RawPmu) -> c_int,
    next_event: unsafe extern "C" fn(c_int) -> c_int,
    event: unsafe extern "C" fn(c_int, c_int, *mut RawEvent) -> c_int,
    attribute: unsafe extern "C" fn(c_int, c_int, c_int, *mut RawAttribute) -> c_int,
    encode: unsafe extern "C" fn(*const c_char, c_int, c_int, *mut RawEncoding) -> c_int,
    describe_error: unsafe extern "C" fn(c_int) -> *const c_char,
}

/// The lock is there because libpfm4 makes no promise about threads.
#[derive(Debug)]
pub(crate) struct Libpfm(Mutex<PfmFunctions>);

impl Libpfm {
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Libpfm>> = OnceLock::new();
        LOADED.get_or_init(Self::load).as_ref().map_err(Error::clone)
    }

    fn load() -> Result<Self> {
        let failure = |reason: &str| {
            Error::new(ErrorKind::Unsupported, format!("cannot load libpfm4: {reason}"))
                .remedy("install libpfm4 (on Fedora, libpfm)")
        };
        if linking::is_static() {
            return Err(Error::new(ErrorKind::Unsupported, "a static prec cannot load libpfm4")
                .remedy("give an event by its code, as in r20d1, or use the ordinary build"));
        }
        // SAFETY: the names are C strings, each symbol is given the type that its header declares,
        // and the library is never unloaded. The text of `dlerror` is copied at once.
        unsafe {
            let library = libc::dlopen(c"libpfm.so.4".as_ptr(), libc::RTLD_NOW);
            if library.is_null() {
                return Err(failure(text(libc::dlerror())));
            }
            let missing = || failure("it lacks a function");
            let functions = PfmFunctions {
                pmu: function(library, c"pfm_get_pmu_info").ok_or_else(missing)?,
                next_event: function(library, c"pfm_get_event_next").ok_or_else(missing)?,
                event: function(library, c"pfm_get_event_info").ok_or_else(missing)?,
                attribute: function(library, c"pfm_get_event_attr_info").ok_or_else(missing)?,
                encode: function(library, c"pfm_get_os_event_encoding").ok_or_else(missing)?,
                describe_error: function(library, c"pfm_strerror").ok_or_else(missing)?,
            };
            let initialize: unsafe extern "C" fn() -> c_int =
                function(library, c"pfm_initialize").ok_or_else(missing)?;
            match initialize() {
                0 => Ok(Self(functions.into())),
                code => Err(failure(text((functions.describe_error)(code)))),
            }
        }
    }

    /// Every model of a core or an uncore PMU.
    pub fn models(&self) -> Vec<PmuModel> {
        /// The ids have gaps, and each release adds some. They must fit ten bits.
        const IDS: c_int = 1 << 10;
        const CORE: c_int = 1;
        const UNCORE: c_int = 2;
        let functions = self.0.lock().ignore_poison();
        let model = |id| {
            let mut raw = RawPmu { size: size_of::<RawPmu>(), ..RawPmu::default() };
            // SAFETY: it checks the id, and writes at most `size` bytes. The texts are its tables'.
            unsafe {
                let found = (functions.pmu)(id, &raw mut raw) == 0;
                (found && matches!(raw.kind, CORE | UNCORE)).then(|| PmuModel {
                    name: text(raw.name),
                    description: text(raw.description),
                    is_core: raw.kind == CORE,
                    is_present: raw.flags & 1 != 0,
                    is_architectural: raw.flags & 2 != 0,
                    first_event: raw.first_event,
                })
            }
        };
        (0..IDS).filter_map(model).collect()
    }

    pub fn events(&self, model: &PmuModel) -> Vec<ModelEvent> {
        let functions = self.0.lock().ignore_poison();
        let (mut events, mut index) = (Vec::new(), model.first_event);
        while index >= 0 {
            let mut raw = RawEvent { size: size_of::<RawEvent>(), ..RawEvent::default() };
            // SAFETY: the index is one that it gave, and it writes at most `size` bytes. The texts
            // are its tables'.
            unsafe {
                if (functions.event)(index, PERF_EVENTS, &raw mut raw) == 0 {
                    let (name, description) = (text(raw.name), text(raw.description));
                    let RawEvent { code, attributes, .. } = raw;
                    events.push(ModelEvent { name, description, code, index, attributes });
                }
                index = (functions.next_event)(index);
            }
        }
        events
    }

    pub fn unit_masks(&self, event: &ModelEvent) -> Vec<UnitMask> {
        const UNIT_MASK: c_int = 1;
        let functions = self.0.lock().ignore_poison();
        let mask = |number| {
            let mut raw = RawAttribute { size: size_of::<RawAttribute>(), ..Default::default() };
            // SAFETY: both numbers come from it, and it writes at most `size` bytes. The texts are
            // its tables'.
            unsafe {
                let code = (functions.attribute)(event.index, number, PERF_EVENTS, &raw mut raw);
                (code == 0 && raw.kind == UNIT_MASK)
                    .then(|| UnitMask { name: text(raw.name), description: text(raw.description) })
            }
        };
        (0..event.attributes).filter_map(mask).collect()
    }

    /// The attribute for a name in libpfm4's syntax. The error is `NotFound` if no table has the
    /// event, and its cause completes "libpfm4 refuses NAME: ".
    pub fn encode(&self, name: &str, levels: DefaultLevels) -> Result<Attr> {
        let name = CString::new(name).ok().filter(|_| name.split([':', '.']).count() <= MOST_PARTS);
        let name = name.ok_or_else(|| Error::usage("too many parts"))?;
        let functions = self.0.lock().ignore_poison();
        let mut attr = Attr { size: size_of::<Attr>() as u32, ..Attr::default() };
        let size = size_of::<RawEncoding>();
        let mut raw = RawEncoding { attr: &raw mut attr, size, ..RawEncoding::default() };
        // SAFETY: it touches at most `size` bytes of each structure, any bytes are a valid `Attr`,
        // and it allocates nothing for a null `full_name`. Its error texts are constants.
        let (code, reason) = unsafe {
            let code =
                (functions.encode)(name.as_ptr(), levels as c_int, PERF_EVENTS, &raw mut raw);
            (code, text((functions.describe_error)(code)))
        };
        match code {
            0 if raw.cpu >= 0 => Err(Error::usage("`cpu=` is not supported").remedy("use -C")),
            0 => Ok(Attr { size: 0, ..attr }),
            NOT_FOUND => Err(Error::new(ErrorKind::NotFound, reason)),
            _ => Err(Error::usage(reason)),
        }
    }
}

/// # Safety
/// `library` is open, and `F` is the type of a pointer to the function.
unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the caller vouches for both, and a null address is never converted.
    unsafe {
        let address = libc::dlsym(library, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

/// # Safety
/// `pointer` is null, or a C string that stays as it is for `'a`.
unsafe fn text<'a>(pointer: *const c_char) -> &'a str {
    // SAFETY: the caller vouches for a pointer that is not null.
    let string = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    string.and_then(|string| string.to_str().ok()).unwrap_or_default()
}
