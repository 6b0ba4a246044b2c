//! The events in which a JVM tells of itself.

pub(crate) const CPU_LOAD: &str = "jdk.CPULoad";
pub(crate) const HEAP_SUMMARY: &str = "jdk.GCHeapSummary";
pub(crate) const THREAD_COUNTER: &str = "jdk.JavaThreadStatistics";
pub(crate) const CLASS_COUNTER: &str = "jdk.ClassLoadingStatistics";
pub(crate) const OPERATION: &str = "jdk.ExecuteVMOperation";
pub(crate) const SAFEPOINT: &str = "jdk.SafepointBegin";
pub(crate) const THROTTLING: &str = "jdk.ContainerCPUThrottling";
pub(crate) const RUST_HEAP: &str = "jfrkit.HeapUsage";
pub(crate) const JVM: &str = "jdk.JVMInformation";
pub(crate) const THREAD_START: &str = "jdk.ThreadStart";
pub(crate) const THREAD_END: &str = "jdk.ThreadEnd";
pub(crate) const THREAD_CPU_LOAD: &str = "jdk.ThreadCPULoad";
/// One for each live thread, at both ends of a chunk.
pub(crate) const THREAD_ALLOCATION: &str = "jdk.ThreadAllocationStatistics";
pub(crate) const DIRECT_BUFFERS: &str = "jdk.DirectBufferStatistics";
pub(crate) const RESIDENT_SET: &str = "jdk.ResidentSetSize";
pub(crate) const DEOPTIMISATION: &str = "jdk.Deoptimization";
/// One for each class with a finalizer, at the end of a chunk.
pub(crate) const FINALIZERS: &str = "jdk.FinalizerStatistics";
