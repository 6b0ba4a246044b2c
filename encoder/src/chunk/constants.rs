//! One chunk's constant pools.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use jfrkit_format_spec::__private::{Encode, Layout, Pools, TypeInfo};
use jfrkit_format_spec::FrameType;
use jfrkit_format_spec::wire::varint;

use super::TypeSource;

/// A caller that makes a new `Arc` for each event must not keep them all alive.
const MAX_SHARED: usize = 1 << 16;
const RECENT: usize = 64;
/// Some megabytes, and more than the names of all functions that a large program runs.
const MAX_EARLIER: usize = 100_000;

/// The source of keys. None is given to two values, because JDK 17 and later carry a key's old value into the next chunk.
#[derive(Clone)]
pub(crate) struct Keys(Arc<AtomicU64>);

impl Keys {
    pub(crate) fn new() -> Self {
        Self(Arc::new(AtomicU64::new(FrameType::BY_KEY.len() as u64)))
    }

    pub(crate) fn next(&self) -> u64 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }
}

struct Pool {
    id: TypeSource,
    count: u64,
    /// Key, value, key, value, as a checkpoint stores them.
    entries: Vec<u8>,
    by_value: HashMap<Box<[u8]>, u64>,
}

pub(crate) struct Constants {
    keys: Keys,
    pub(crate) origin: i64,
    /// In order of first use, so that the bytes do not depend on addresses.
    pools: Vec<Pool>,
    positions: HashMap<TypeSource, usize>,
    shared: HashMap<usize, (u64, Box<dyn Any + Send>)>,
    /// Some of `shared`'s addresses and keys, each in the one place that its address gives it.
    recent: [(usize, u64); RECENT],
    /// The keys that values had in earlier chunks.
    earlier: HashMap<TypeSource, HashMap<Box<[u8]>, u64>>,
    spare_buffers: Vec<Vec<u8>>,
    size: usize,
    /// How many values were not stored whole, since this was last taken.
    pub(crate) cut_values: u64,
}

impl Constants {
    pub(crate) fn new(keys: Keys, origin: i64) -> Self {
        let (pools, positions, shared, earlier, spare_buffers) = Default::default();
        Self {
            keys,
            origin,
            pools,
            positions,
            shared,
            recent: [(0, 0); RECENT],
            earlier,
            spare_buffers,
            size: 0,
            cut_values: 0,
        }
    }

    /// The bytes that the entries take.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn clear(&mut self) {
        *self = Self { cut_values: self.cut_values, ..Self::new(self.keys.clone(), self.origin) };
    }

    /// As [`clear`](Self::clear), but a value that comes again gets its old key. The JDK's views take a method under a
    /// new key for another method.
    pub(crate) fn clear_keeping_keys(&mut self) {
        let mut earlier = std::mem::take(&mut self.earlier);
        if earlier.values().map(HashMap::len).sum::<usize>() > MAX_EARLIER {
            earlier.clear();
        }
        self.pools.drain(..).for_each(|pool| earlier.entry(pool.id).or_default().extend(pool.by_value));
        *self = Self { earlier, ..Self::new(self.keys.clone(), self.origin) };
    }

    /// Each pool's type, count and entries. None is empty, which JDK 17 and later would reject.
    pub(crate) fn pools(&self) -> impl Iterator<Item = (TypeSource, u64, &[u8])> {
        self.pools.iter().map(|pool| (pool.id, pool.count, &pool.entries[..]))
    }

    #[inline(always)]
    pub(crate) fn key_of<T: Encode + Send + Sync + 'static>(&mut self, value: Option<&Arc<T>>) -> u64 {
        let Some(value) = value else { return 0 };
        let address = Arc::as_ptr(value).addr();
        let place = (address >> 4 ^ address >> 10) % RECENT;
        if self.recent[place].0 != address {
            self.recent[place] = (address, self.look_up(value));
        }
        self.recent[place].1
    }

    #[inline(never)]
    fn look_up<T: Encode + Send + Sync + 'static>(&mut self, value: &Arc<T>) -> u64 {
        self.shared(Arc::as_ptr(value).addr()).unwrap_or_else(|| value.key(self, Layout::POOLED))
    }

    pub(crate) fn intern_encoded(&mut self, id: TypeSource, value: &[u8]) -> u64 {
        if let Some(&key) = self.positions.get(&id).and_then(|&position| self.pools[position].by_value.get(value)) {
            return key;
        }
        let is_frame_type = id == TypeSource::Static(FrameType::info().address());
        let fixed = FrameType::key_of_stored(value).filter(|_| is_frame_type);
        let key = fixed.or_else(|| self.earlier.get(&id)?.get(value).copied()).unwrap_or_else(|| self.keys.next());
        self.append(id, key, value).by_value.insert(value.into(), key);
        key
    }

    /// Adds a value whose key was given out beforehand.
    pub(crate) fn define<T: Encode>(&mut self, key: u64, value: &T) {
        self.with_encoded(&mut |out, pools| value.encode(out, pools, Layout::INLINE), |constants, encoded| {
            constants.append(TypeSource::Static(T::info().address()), key, encoded);
        });
    }

    fn with_encoded<R>(&mut self, encode: &mut Encoder<'_>, then: impl FnOnce(&mut Self, &[u8]) -> R) -> R {
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        encode(&mut buffer, self);
        let result = then(self, &buffer);
        buffer.clear();
        self.spare_buffers.push(buffer);
        result
    }

    fn append(&mut self, id: TypeSource, key: u64, value: &[u8]) -> &mut Pool {
        let position = *self.positions.entry(id).or_insert_with(|| {
            self.pools.push(Pool { id, count: 0, entries: Vec::new(), by_value: HashMap::default() });
            self.pools.len() - 1
        });
        let pool = &mut self.pools[position];
        varint::write(&mut pool.entries, key);
        pool.entries.extend_from_slice(value);
        pool.count += 1;
        self.size += varint::len(key) + value.len();
        pool
    }
}

type Encoder<'a> = dyn FnMut(&mut Vec<u8>, &mut dyn Pools) + 'a;

impl Pools for Constants {
    fn origin(&self) -> i64 {
        self.origin
    }

    fn intern(&mut self, ty: &'static TypeInfo<'static>, encode: &mut Encoder<'_>) -> u64 {
        self.with_encoded(encode, |constants, encoded| {
            constants.intern_encoded(TypeSource::Static(ty.address()), encoded)
        })
    }

    #[inline]
    fn shared(&mut self, address: usize) -> Option<u64> {
        self.shared.get(&address).map(|(key, _)| *key)
    }

    fn share(&mut self, address: usize, key: u64, owner: Box<dyn Any + Send>) {
        if self.shared.len() >= MAX_SHARED {
            self.shared.clear();
            self.recent.fill((0, 0));
        }
        self.shared.insert(address, (key, owner));
    }

    fn count_cut(&mut self) {
        self.cut_values += 1;
    }
}
