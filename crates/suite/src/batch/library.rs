//! What the names in a test mean, as far as merging must know.

use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The standard headers that a member may include, each with its functions that keep no state a
/// test can see, and with its types. Their macros need no list: the compiler knows them.
const HEADERS: [(&str, &str, &str); 14] = [
    ("assert.h", "", ""),
    ("float.h", "", ""),
    ("iso646.h", "", ""),
    ("limits.h", "", ""),
    ("stdbool.h", "", ""),
    ("stdarg.h", "", "va_list"),
    ("stddef.h", "", "size_t ptrdiff_t wchar_t"),
    ("stdint.h", "", INTEGER_TYPES),
    ("inttypes.h", "imaxabs", INTEGER_TYPES),
    (
        "stdio.h",
        "printf puts putchar fprintf fputs fputc putc fflush sprintf snprintf sscanf \
        vprintf vsprintf vsnprintf",
        "size_t FILE",
    ),
    (
        "stdlib.h",
        "abort abs labs llabs atoi atol atof strtol strtoul strtoll strtoull strtod \
        malloc calloc realloc free qsort bsearch",
        "size_t wchar_t",
    ),
    (
        "string.h",
        "memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strcspn strlen \
        strncat strncmp strncpy strpbrk strrchr strspn strstr",
        "size_t",
    ),
    (
        "ctype.h",
        "isalnum isalpha iscntrl isdigit isgraph islower isprint ispunct isspace isupper \
        isxdigit tolower toupper",
        "",
    ),
    (
        "math.h",
        "ceil cos exp fabs fabsf fabsl floor fmod frexp ldexp log log10 modf pow sin sqrt \
        sqrtf tan",
        "float_t double_t",
    ),
];

const INTEGER_TYPES: &str = "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t \
    int_least8_t int_least16_t int_least32_t int_least64_t uint_least8_t uint_least16_t \
    uint_least32_t uint_least64_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t \
    uint_fast16_t uint_fast32_t uint_fast64_t intptr_t uintptr_t intmax_t uintmax_t";

const KEYWORDS: &str = "auto break case char const continue default do double else enum extern \
    float for goto if inline int long register restrict return short signed sizeof static struct \
    switch typedef union unsigned void volatile while _Alignas _Alignof _Bool _Complex _Generic \
    _Noreturn _Static_assert __VA_ARGS__ __STDC__ __STDC_VERSION__ __LINE__";

/// What ends the program, leaves state behind, changes a header's meaning or hides from renaming.
const UNSHARABLE: &str = "exit atexit quick_exit errno rand srand strtok setbuf setvbuf fopen \
    fclose freopen getchar scanf stdin getenv system NDEBUG asm typeof";

/// A set of standard headers.
pub(super) type Headers = u16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Keyword,
    /// A function of these headers.
    Function(Headers),
    /// A type of these headers.
    Type(Headers),
    /// A test that has it runs alone.
    Unsharable,
    /// Any other name.
    Own,
}

static ROLES: LazyLock<FxHashMap<&[u8], Role>> = LazyLock::new(|| {
    let words = |list: &'static str| list.split_whitespace().map(str::as_bytes);
    let mut roles = FxHashMap::default();
    roles.extend(words(KEYWORDS).map(|word| (word, Role::Keyword)));
    roles.extend(words(UNSHARABLE).map(|word| (word, Role::Unsharable)));
    for (index, (_, functions, types)) in HEADERS.into_iter().enumerate() {
        roles.extend(words(functions).map(|word| (word, Role::Function(1 << index))));
        for word in words(types) {
            if let Role::Type(headers) = roles.entry(word).or_insert(Role::Type(0)) {
                *headers |= 1 << index;
            }
        }
    }
    roles
});

pub(super) fn role(name: &[u8]) -> Role {
    let is_reserved = matches!(name, [b'_', b'_' | b'A'..=b'Z', ..]);
    ROLES.get(name).copied().unwrap_or(if is_reserved { Role::Unsharable } else { Role::Own })
}

/// The set of the one standard header with this name.
pub(super) fn header(name: &str) -> Option<Headers> {
    HEADERS.iter().position(|(header, ..)| *header == name).map(|index| 1 << index)
}
