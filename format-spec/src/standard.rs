//! The value types that every reader knows. Their fields are in HotSpot's order, as some readers go by position.
//! Writers differ in which fields they declare, so each has a default.

use std::ops::Deref;
use std::sync::Arc;

use crate::ValueType;

/// A thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "java.lang.Thread")]
#[non_exhaustive]
pub struct Thread {
    /// The name that the operating system has.
    pub os_name: Option<String>,
    /// The operating system's id.
    #[jfr(default)]
    pub os_thread_id: i64,
    /// The name that the program gave; `None` for a thread of the JVM itself.
    pub java_name: Option<String>,
    /// The program's id for it; 0 for a thread of the JVM itself.
    #[jfr(default)]
    pub java_thread_id: i64,
    /// The group that it belongs to.
    #[jfr(pooled)]
    pub group: Option<Arc<ThreadGroup>>,
    /// Whether it is a virtual thread.
    #[jfr(name = "virtual", default)]
    pub is_virtual: bool,
}

/// A group of threads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.ThreadGroup")]
#[non_exhaustive]
pub struct ThreadGroup {
    /// The enclosing group.
    #[jfr(pooled)]
    pub parent: Option<Arc<ThreadGroup>>,
    /// Its name.
    #[jfr(default)]
    pub name: String,
}

/// A call stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.StackTrace")]
#[non_exhaustive]
pub struct StackTrace {
    /// Whether outer frames are missing.
    #[jfr(default)]
    pub truncated: bool,
    /// Innermost first.
    #[jfr(default)]
    pub frames: Vec<StackFrame>,
}

/// One call in a stack trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.StackFrame")]
#[non_exhaustive]
pub struct StackFrame {
    /// The method that was running.
    #[jfr(pooled)]
    pub method: Option<Arc<Method>>,
    /// Negative if unknown.
    #[jfr(default)]
    pub line_number: i32,
    /// The position in a Java method's bytecode.
    #[jfr(default)]
    pub bytecode_index: i32,
    /// How the method was running.
    #[jfr(name = "type", pooled)]
    pub frame_type: Option<Arc<FrameType>>,
}

/// A method or function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.Method")]
#[non_exhaustive]
pub struct Method {
    /// The class that declares it.
    #[jfr(name = "type", pooled)]
    pub class: Option<Arc<Class>>,
    /// Its name, without the class.
    #[jfr(pooled)]
    pub name: Option<Arc<Symbol>>,
    /// Its signature in the JVM's notation, such as `(I)V`.
    #[jfr(pooled)]
    pub descriptor: Option<Arc<Symbol>>,
    /// The JVM's access flags.
    #[jfr(default)]
    pub modifiers: i32,
    /// Whether viewers leave its frames out.
    #[jfr(default)]
    pub hidden: bool,
}

/// A class, or for native code a module or library.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "java.lang.Class")]
#[non_exhaustive]
pub struct Class {
    /// What loaded it.
    #[jfr(pooled)]
    pub class_loader: Option<Arc<ClassLoader>>,
    /// Its full name. A JVM joins the parts with slashes.
    #[jfr(pooled)]
    pub name: Option<Arc<Symbol>>,
    /// The package that holds it.
    #[jfr(pooled)]
    pub package: Option<Arc<Package>>,
    /// The JVM's access flags.
    #[jfr(default)]
    pub modifiers: i32,
    /// Whether the JVM made it, as for a lambda.
    #[jfr(default)]
    pub hidden: bool,
}

/// A class loader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.ClassLoader")]
#[non_exhaustive]
pub struct ClassLoader {
    /// The loader's own class; `None` for the bootstrap loader.
    #[jfr(name = "type", pooled)]
    pub class: Option<Arc<Class>>,
    /// Its name.
    #[jfr(pooled)]
    pub name: Option<Arc<Symbol>>,
}

/// A Java package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.Package")]
#[non_exhaustive]
pub struct Package {
    /// Its name.
    #[jfr(pooled)]
    pub name: Option<Arc<Symbol>>,
    /// The module that holds it.
    #[jfr(pooled)]
    pub module: Option<Arc<Module>>,
    /// Whether the module exports it.
    #[jfr(default)]
    pub exported: bool,
}

/// A Java module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.Module")]
#[non_exhaustive]
pub struct Module {
    /// Its name.
    #[jfr(pooled)]
    pub name: Option<Arc<Symbol>>,
    /// Its version.
    #[jfr(pooled)]
    pub version: Option<Arc<Symbol>>,
    /// Where it was loaded from.
    #[jfr(pooled)]
    pub location: Option<Arc<Symbol>>,
    /// What loaded it.
    #[jfr(pooled)]
    pub class_loader: Option<Arc<ClassLoader>>,
}

/// A name in a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.Symbol", simple)]
#[non_exhaustive]
pub struct Symbol {
    /// The text.
    pub string: String,
}

/// How a method was running.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.FrameType", simple)]
#[non_exhaustive]
pub struct FrameType {
    /// Such as `Interpreted`, `JIT compiled`, `Inlined` or `Native`.
    pub description: String,
}

/// What a thread was doing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, ValueType)]
#[jfr(crate = crate, name = "jdk.types.ThreadState", simple)]
#[non_exhaustive]
pub struct ThreadState {
    /// Such as `STATE_RUNNABLE`.
    pub name: String,
}

macro_rules! wraps_text {
    ($($ty:ident.$field:ident),*) => {$(
        impl $ty {
            /// Wraps the text, ready for a pooled field.
            pub fn new(text: impl Into<String>) -> Arc<Self> {
                Arc::new(Self { $field: text.into() })
            }
        }

        impl Deref for $ty {
            type Target = str;

            fn deref(&self) -> &str {
                &self.$field
            }
        }
    )*};
}

wraps_text!(Symbol.string, FrameType.description, ThreadState.name);

impl FrameType {
    /// async-profiler's converter knows frame types by their places here, which are their keys, and not by their text.
    #[doc(hidden)]
    pub const BY_KEY: [&str; 7] = ["Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled"];

    /// The fixed key of a stored value of this type, whose text follows a tag and a one-byte length.
    #[doc(hidden)]
    pub fn key_of_stored(value: &[u8]) -> Option<u64> {
        Self::BY_KEY.iter().position(|name| value.get(2..) == Some(name.as_bytes())).map(|key| key as u64)
    }
}

impl Thread {
    /// A thread that has this name and id both in the program and in the operating system.
    pub fn new(name: impl Into<String>, id: i64) -> Arc<Self> {
        let name = Some(name.into());
        Arc::new(Self {
            os_name: name.clone(),
            os_thread_id: id,
            java_name: name,
            java_thread_id: id,
            ..Self::default()
        })
    }

    /// The program's name for the thread, or else the operating system's; empty if there is neither.
    pub fn name(&self) -> &str {
        self.java_name.as_deref().or(self.os_name.as_deref()).unwrap_or_default()
    }
}

impl Class {
    /// A class that has only a name. Readers show a slash as a dot, and take a leading `[` for an array.
    pub fn new(name: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: Some(Symbol::new(name)), ..Self::default() })
    }

    /// The name; empty if the recording lacks it.
    pub fn name(&self) -> &str {
        self.name.as_deref().map_or("", |name| name)
    }
}

impl Method {
    /// A method that viewers show as `class.name()`.
    pub fn new(class: impl Into<String>, name: impl Into<String>) -> Arc<Self> {
        let (class, name, descriptor) = (Some(Class::new(class)), Some(Symbol::new(name)), Some(Symbol::new("()V")));
        Arc::new(Self { class, name, descriptor, ..Self::default() })
    }

    /// The name, without the class; empty if the recording lacks it.
    pub fn name(&self) -> &str {
        self.name.as_deref().map_or("", |name| name)
    }
}

impl StackFrame {
    /// A frame of native code.
    pub fn new(method: Arc<Method>, line: Option<u32>) -> Self {
        let line_number = line.and_then(|line| line.try_into().ok()).unwrap_or(-1);
        Self { method: Some(method), line_number, bytecode_index: 0, frame_type: Some(FrameType::new("Native")) }
    }
}

impl StackTrace {
    /// A complete stack of these frames, innermost first.
    ///
    /// ```
    /// use jfrkit_format_spec::{Method, StackFrame, StackTrace};
    ///
    /// let frame = |name, line| StackFrame::new(Method::new("shop", name), Some(line));
    /// let stack = StackTrace::new([frame("checkout", 40), frame("main", 7)]);
    /// assert_eq!(stack.frames[1].line_number, 7);
    /// ```
    pub fn new(frames: impl IntoIterator<Item = StackFrame>) -> Arc<Self> {
        Arc::new(Self { truncated: false, frames: frames.into_iter().collect() })
    }
}
