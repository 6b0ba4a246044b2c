use std::io::{Cursor, Read, Seek, SeekFrom, Write};

use jfrkit_decoder::{ErrorKind, Recording};
use jfrkit_fixtures::{ChunkBuilder, Payload};

use crate::{fixture, outline, shop_chunks};

const SHOP: [Result<usize, String>; 2] = [Ok(10), Ok(14)];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Says of an archive's first entry that it is compressed with bzip2.
fn with_bzip2_first(mut archive: Vec<u8>) -> Vec<u8> {
    const BZIP2: u8 = 12;
    let directory = archive.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    (archive[8], archive[directory + 10]) = (BZIP2, BZIP2);
    archive
}

fn first_error(bytes: &[u8]) -> String {
    Recording::from_bytes(bytes.to_vec()).chunks().find_map(Result::err).unwrap().to_string()
}

/// Gives a few bytes at a time, as a pipe may.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let len = out.len().min(61);
        self.0.read(&mut out[..len])
    }
}

#[test]
fn every_container_reads_the_same_from_every_source() {
    let (whole, (first, second)) = (fixture("shop-jdk25.jfr"), shop_chunks());
    let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 9, 9];
    let forms = [
        whole.clone(),
        [gzip(&first), gzip(&second)].concat(),
        [lz4(&first), lz4(&second)].concat(),
        [&skippable_frame[..], &zstd(&first), &skippable_frame, &zstd(&second)].concat(),
        zip(&[("README.txt", b"hello"), ("a", &first), ("__MACOSX/._b.jfr", b"\0\x05"), ("b.jfr.gz", &gzip(&second))]),
        gzip(&gzip(&whole)),
        [&skippable_frame[..], &lz4(&first), &skippable_frame, &lz4(&second), &skippable_frame].concat(),
        [gzip(&first), gzip(&second), vec![0; 600_000]].concat(),
        [lz4(&whole), vec![0; 3]].concat(),
        [zstd(&whole), vec![0; 512]].concat(),
        with_bzip2_first(zip(&[("gc.log", b"BZh9"), ("A.JFR.GZ", &gzip(&first)), ("B.JFR", &second)])),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (index, bytes) in forms.into_iter().enumerate() {
        let path = folder.path().join("misleading.txt");
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(outline(Recording::open(&path).unwrap().chunks()), SHOP, "form {index}");
        assert_eq!(outline(Recording::from_reader("pipe", Trickle(Cursor::new(bytes.clone()))).chunks()), SHOP);
        assert_eq!(outline(Recording::from_bytes(bytes).chunks()), SHOP);
    }
}

#[test]
fn a_cut_or_corrupt_container_is_reported_after_its_whole_chunks() {
    let whole = fixture("shop-jdk25.jfr");
    let (packed, mut bad_sum, mut bad_zstd_sum) = (gzip(&whole), gzip(&whole), zstd(&whole));
    bad_sum[packed.len() - 6] ^= 1;
    *bad_zstd_sum.last_mut().unwrap() ^= 1;
    for (bytes, whole_chunks) in [(packed[..packed.len() * 3 / 4].to_vec(), 1), (bad_sum, 2), (bad_zstd_sum, 2)] {
        let found = outline(Recording::from_bytes(bytes).chunks());
        assert_eq!(found[..whole_chunks], SHOP[..whole_chunks]);
        assert!(matches!(found[whole_chunks..], [Err(_)]), "{found:?}");
    }
}

#[test]
fn a_repository_is_read_in_the_order_of_its_names() {
    let (base, (first, second)) = (tempfile::tempdir().unwrap(), shop_chunks());
    let run = base.path().join("2026_01_01_10_00_00_42");
    std::fs::create_dir(&run).unwrap();
    std::fs::write(run.join("2026_01_01_10_00_05.jfr"), second).unwrap();
    std::fs::write(run.join("2026_01_01_10_00_00.jfr"), &first).unwrap();
    std::fs::write(run.join("notes.txt"), "not a chunk").unwrap();
    assert_eq!(outline(Recording::open(&run).unwrap().chunks()), SHOP);
    assert_eq!(outline(Recording::open(base.path()).unwrap().chunks()), SHOP);

    std::fs::create_dir(base.path().join("other")).unwrap();
    std::fs::write(base.path().join("other/a.jfr"), first).unwrap();
    assert!(Recording::open(base.path()).unwrap_err().to_string().contains("2 folders of recordings"));
}

#[test]
fn other_files_are_called_what_they_are() {
    let cases: [(&[u8], &str); 6] = [
        (b"", "the file is empty"),
        (&gzip(b""), "the file is empty"),
        ("{\"caf\u{e9}\": 1}\r\n".as_bytes(), "text file"),
        (b"\xff\xfea\0b\0", "text file"),
        (b"\x7fELF\x02\x01\x01\0", "not a flight recording"),
        (&zip(&[("a.txt", b"a")]), "holds no recording"),
    ];
    for (bytes, cause) in cases {
        let error = Recording::from_reader("x.jfr", Cursor::new(bytes.to_vec())).chunks().next().unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotARecording);
        assert!(error.to_string().starts_with("x.jfr: ") && error.to_string().contains(cause), "{error}");
    }
    assert_eq!(Recording::open("no/such.jfr").unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn chunks_and_offsets_can_pass_4_gib() {
    // One sparse record of an undeclared type, in front of the event and the metadata.
    const GAP: u64 = 5 << 30;
    let mut chunk = ChunkBuilder::new().event_type("t.E", &[]).event("t.E", 1, Payload::new()).build();
    for field in [8, 24] {
        let moved = u64::from_be_bytes(chunk[field..field + 8].try_into().unwrap()) + GAP;
        chunk[field..field + 8].copy_from_slice(&moved.to_be_bytes());
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[&chunk[..68], &[0x80, 0x80, 0x80, 0x80, 0x14, 99]].concat()).unwrap();
    file.seek(SeekFrom::Start(68 + GAP)).unwrap();
    file.write_all(&[&chunk[68..], &fixture("shop-jdk25.jfr"), b"FLR\0"].concat()).unwrap();

    assert_eq!(outline(Recording::open(&file).unwrap().chunks())[..3], [Ok(1), Ok(10), Ok(14)]);
    let error = Recording::open(&file).unwrap().chunks().last().unwrap().unwrap_err();
    assert_eq!((error.chunk(), error.offset()), (Some(3), Some(file.as_file().metadata().unwrap().len() - 4)));
}

#[test]
fn a_file_that_grows_after_it_is_opened_is_read_to_its_new_end() {
    let (mut file, (first, second)) = (tempfile::NamedTempFile::new().unwrap(), shop_chunks());
    file.write_all(&first[..100]).unwrap();
    let recording = Recording::open(&file).unwrap();
    file.write_all(&[&first[100..], &second].concat()).unwrap();
    assert_eq!(outline(recording.chunks()), SHOP);
}

fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn the_files_of_a_folder_or_an_archive_go_by_start_time() {
    let (first, second) = shop_chunks();
    // The clocks went back between the two chunks.
    let files: [(&str, &[u8]); 4] = [
        ("run/2026_10_25_02_10_00.jfr", &second),
        ("run/gc.log", b"Using G1"),
        ("run/._2026_10_25_02_50_00.jfr", b"\0\x05"),
        ("run/2026_10_25_02_50_00.jfr.gz", &gzip(&first)),
    ];
    for archive in [zip(&files), tar(&files), gzip(&tar(&files)), zstd(&tar(&files))] {
        assert_eq!(outline(Recording::from_bytes(archive.clone()).chunks_past_damage()), SHOP);
        assert_eq!(outline(Recording::from_reader("pipe", Trickle(Cursor::new(archive))).chunks_past_damage()), SHOP);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("run")).unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    assert_eq!(outline(Recording::open(folder.path()).unwrap().chunks_past_damage()), SHOP);
}

#[test]
fn a_cut_tar_archive_gives_its_whole_chunks_and_an_error() {
    let (first, second) = shop_chunks();
    let whole = tar(&[("a.jfr", &first), ("gc.log", &[b'x'; 4000]), ("b.jfr", &second)]);
    let packed = gzip(&whole);
    for cut in [&whole[..first.len() + 3000], &whole[..first.len() + 20_000], &packed[..packed.len() - 2000]] {
        let found = outline(Recording::from_bytes(cut.to_vec()).chunks_past_damage());
        assert_eq!(found[0], SHOP[0]);
        assert!(found.len() > 1 && found[1..].iter().all(Result::is_err), "{found:?}");
    }
    let error = Recording::from_bytes(tar(&[("gc.log", b"Using G1")])).chunks().next().unwrap().unwrap_err();
    assert!(error.to_string().contains("holds no recording"), "{error}");
}

#[test]
fn what_a_container_cannot_give_is_named() {
    let whole = fixture("shop-jdk25.jfr");
    let archive = with_bzip2_first(zip(&[("a.jfr", &whole), ("b.jfr", &whole)]));
    assert!(first_error(&archive).contains("a.jfr is encrypted, or compressed with something other than deflate"));
    let window_of_1_gib = [0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3, 1, 0, 0];
    assert!(first_error(&window_of_1_gib).contains("the zstd window is 1024 MiB, and the limit is 128 MiB"));
    assert!(first_error(&[gzip(&whole), vec![0; 9], b"more".to_vec()].concat()).contains("cannot read on"));
    assert!(first_error(&[0x50, 0x2a, 0x4d, 0x18, 9, 0, 0, 0, 1]).contains("skippable frame"));
}

#[test]
fn what_happened_to_a_recording_on_its_way_is_named() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    assert!(first_error(pointer.as_bytes()).contains("Git LFS pointer"));
    for page in ["\n<!DOCTYPE html>\n<title>Sign in</title>", "\u{feff}<html lang=\"en\">", "<!-- x --><HEAD>"] {
        assert!(first_error(page.as_bytes()).contains("HTML page"), "{page}");
    }
    let plain = fixture("shop-jdk25.jfr");
    for bytes in [&plain, &gzip(&plain), &zstd(&plain), &lz4(&plain), &zip(&[("a.jfr", &gzip(&plain))])] {
        let text = String::from_utf8_lossy(bytes);
        let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
        for recoded in [&utf16, text.as_bytes(), format!("\u{feff}{text}").as_bytes()] {
            assert!(first_error(recoded).contains("PowerShell"), "{:x?}: {}", &recoded[..8], first_error(recoded));
        }
        let for_windows = bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        assert!(first_error(&for_windows).contains("line ends"), "{:x?}: {}", &bytes[..4], first_error(&for_windows));
    }
    let lines = Payload::new().text(&format!("one\r\ntwo\r\n{}", "three".repeat(400)));
    let chunk = ChunkBuilder::new().event_type("t.E", &["text: String"]).event("t.E", 1, lines).build();
    let for_unix = Vec::from_iter((0..chunk.len()).filter(|&at| !chunk[at..].starts_with(b"\r\n")).map(|at| chunk[at]));
    assert!(first_error(&for_unix).contains("line ends"), "{}", first_error(&for_unix));
    assert!(first_error(&plain[..plain.len() - 2]).contains("cut short"));
}

#[test]
fn the_open_chunk_of_jdk_11_comes_last_and_is_called_open() {
    let (folder, finished) = (tempfile::tempdir().unwrap(), fixture("shop-jdk11.jfr"));
    let mut open = finished[..5000].to_vec();
    open[8..56].fill(0xfa);
    for (name, bytes) in [("10_00_00.part", &open[..]), ("10_00_00_01.jfr", &finished), ("10_00_00_02.jfr", b"")] {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut chunks = Vec::from_iter(Recording::open(folder.path()).unwrap().chunks_past_damage());
    let error = chunks.pop().unwrap().unwrap_err();
    assert!(error.kind() == ErrorKind::Incomplete && error.to_string().contains("still running"), "{error}");
    assert!(chunks.len() == 2 && chunks.iter().all(Result::is_ok));
}
