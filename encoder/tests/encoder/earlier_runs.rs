//! What a run does with the files and folders of those before it.

use std::fs;
use std::path::Path;

use jfrkit_encoder::{Recorder, commit};

use crate::process::{alone, child, child_folder};
use crate::recorder::Step;
use crate::support::read_file;

fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// A folder as a killed run leaves it. A higher `order` is a later run.
#[cfg(unix)]
fn leave_repository(path: &Path, size: usize, order: u64) {
    fs::create_dir(path).unwrap();
    fs::write(path.join("0000000000.jfr"), vec![0; size]).unwrap();
    fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(order)).unwrap();
}

#[test]
fn an_earlier_file_is_set_aside_at_the_start() {
    alone(|folder| {
        let path = folder.join("a.jfr");
        for index in 1..=3 {
            let recorder = Recorder::builder().start(&path).unwrap();
            assert!(!path.exists(), "a kill would leave the earlier run's file");
            commit(&Step { index });
            recorder.stop().unwrap();
        }
        let found =
            ["a.jfr.earlier/a.jfr.1", "a.jfr.earlier/a.jfr.2", "a.jfr"].map(|it| read_file::<Step>(folder.join(it)));
        assert_eq!(found, [1, 2, 3].map(|index| vec![Step { index }]));

        fs::remove_file(path).unwrap();
        assert!(jfrkit_decoder::Recording::open(folder).is_err(), "the folder is not read as an earlier run");
    });
}

#[test]
fn a_run_that_only_dumps_sets_the_file_aside_too() {
    if child_folder().is_some() {
        return drop(Recorder::from_env().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.jfr"), "crash").unwrap();
    let mut command = child(folder.path());
    assert!(command.current_dir(&folder).env("JFRKIT_RECORD", "a.jfr,disk=false,panic").status().unwrap().success());
    assert_eq!(names_in(folder.path()), ["a.jfr.earlier"]);
    assert_eq!(fs::read(folder.path().join("a.jfr.earlier/a.jfr.1")).unwrap(), b"crash");
}

#[test]
#[cfg(unix)]
fn a_link_and_private_permissions_outlast_the_move() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    alone(|folder| {
        let (link, file) = (folder.join("link.jfr"), folder.join("a.jfr"));
        fs::write(&file, "earlier").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        symlink("a.jfr", &link).unwrap();
        let recorder = Recorder::builder().start(&link).unwrap();
        assert!(!link.exists());
        commit(&Step { index: 1 });
        recorder.stop().unwrap();
        assert!(link.is_symlink() && read_file::<Step>(&file) == [Step { index: 1 }]);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    });
}

#[test]
#[cfg(unix)]
fn a_crash_loop_keeps_the_newest_runs_and_the_largest() {
    alone(|folder| {
        let repository = |number: u64| folder.join(format!("a.jfr.chunks.{number}"));
        (2..=50)
            .for_each(|number| leave_repository(&repository(number), if number == 3 { 15_000 } else { 1_000 }, number));
        leave_repository(&folder.join("b.jfr.chunks"), 1_000, 0);
        let running = fs::File::open(repository(2)).unwrap();
        running.lock().unwrap();
        let left_by = |max_size| {
            let recorder =
                Recorder::builder().without_sampling().max_size(max_size).start(folder.join("a.jfr")).unwrap();
            assert_eq!(recorder.repository().unwrap(), repository(51));
            drop(recorder);
            fs::remove_file(folder.join("a.jfr")).unwrap();
            Vec::from_iter((2..=50).filter(|&number| repository(number).exists()))
        };
        assert!(left_by(u64::MAX).into_iter().eq(2..=50));
        assert!(left_by(1 << 30).into_iter().eq([2, 3].into_iter().chain(20..=50)));
        assert_eq!(left_by(9_000), [2, 3, 48, 49, 50]);
        assert_eq!(left_by(100), [2, 50]);
        assert!(folder.join("b.jfr.chunks").exists());
    });
}

#[test]
#[cfg(unix)]
fn folders_with_other_process_ids_are_earlier_runs() {
    if child_folder().is_some() {
        return drop(Recorder::from_env().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let names = ["a-9.jfr.chunks", "a-8.jfr.chunks", "a-x.jfr.chunks"];
    names.iter().zip(1..).for_each(|(name, order)| leave_repository(&folder.path().join(name), 150_000, order));
    let mut command = child(folder.path());
    assert!(
        command
            .current_dir(&folder)
            .env("JFRKIT_RECORD", "a-%p.jfr,maxsize=100k,sampling=off")
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(names.map(|name| folder.path().join(name).exists()), [false, true, true]);
}
