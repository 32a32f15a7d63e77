// SPDX-License-Identifier: MIT
// System calls on files in the current folder. This passes on a host's own file system, and must
// do the same in a guest.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <array>
#include <csignal>
#include <cstring>
#include <random>
#include <set>
#include <thread>

#include "common/mapping.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

class FileCalls : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = "file-calls.XXXXXX";
    folder_ = fs::absolute(mkdtemp(name.data()));
    fs::current_path(folder_);
  }

  void TearDown() override {
    fs::current_path(folder_.parent_path());
    fs::remove_all(folder_);
  }

  static UniqueFd create(const char* name, mode_t mode = 0644) {
    return open_file(name, O_RDWR | O_CREAT, mode);
  }

  static std::string read_at(const UniqueFd& file, off_t offset, size_t size) {
    std::string data(size, '\0');
    data.resize(kfdkit::checked(pread(file.get(), data.data(), size, offset), "pread"));
    return data;
  }

  // Returns an errno.
  static int lock(const UniqueFd& file, int command, short type, off_t start, off_t size) {
    struct flock range {};
    range.l_type = type;
    range.l_start = start;
    range.l_len = size;
    return fcntl(file.get(), command, &range) < 0 ? errno : 0;
  }

  static int wait_for(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  // The result of another process's attempt to lock one byte of the file.
  static int lock_elsewhere(const char* name, off_t byte) {
    return wait_for(fork_and_run([&] { _exit(lock(create(name), F_SETLK, F_WRLCK, byte, 1)); }));
  }

  fs::path folder_;
};

TEST_F(FileCalls, AnUnlinkedFileStaysUsable) {
  const UniqueFd file = create("gone");
  fs::remove("gone");
  write_all(file.get(), "abc");
  ASSERT_EQ(ftruncate(file.get(), 8192), 0);
  ASSERT_EQ(fchmod(file.get(), 0600), 0);
  EXPECT_EQ(lseek(file.get(), 0, SEEK_END), 8192);
  EXPECT_EQ(status_of(file.get()).st_nlink, 0);
  EXPECT_EQ(read_file("/proc/self/fd/" + std::to_string(file.get())).substr(0, 3), "abc");
  EXPECT_TRUE(fs::is_empty("."));
}

TEST_F(FileCalls, ANewReadOnlyFileTakesWritesAndLocks) {
  const UniqueFd file = create("read-only", 0444);
  write_all(file.get(), "abc");
  EXPECT_EQ(ftruncate(file.get(), 2), 0);
  EXPECT_EQ(fsync(file.get()), 0);
  EXPECT_EQ(lock(file, F_SETLK, F_WRLCK, 0, 0), 0);
  EXPECT_EQ(read_file("read-only"), "ab");
}

TEST_F(FileCalls, AFileFollowsTheRenamingOfItsFolder) {
  fs::create_directories("old/inner");
  write_file("old/inner/file", "text");
  const UniqueFd inner = open_file("old/inner", O_PATH);
  fs::rename("old", "new");
  // More folders than kfdctl keeps open.
  for (int i = 0; i < 200; ++i)
    fs::create_directories(std::to_string(i) + "/inner");
  EXPECT_EQ(read_at(UniqueFd(openat(inner.get(), "file", O_RDONLY)), 0, 9), "text");
}

TEST_F(FileCalls, SocketsAndFifosConnect) {
  const sockaddr_un address{AF_UNIX, "socket"};
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  const UniqueFd server(socket(AF_UNIX, SOCK_STREAM, 0));
  const UniqueFd client(socket(AF_UNIX, SOCK_STREAM, 0));
  ASSERT_EQ(bind(server.get(), name, sizeof(address)), 0);
  ASSERT_EQ(listen(server.get(), 1), 0);
  EXPECT_EQ(connect(client.get(), name, sizeof(address)), 0);

  ASSERT_EQ(mkfifo("fifo", 0600), 0);
  const pid_t writer = fork_and_run([] { write_file("fifo", "through"); });
  const UniqueFd fifo = open_file("fifo", O_RDONLY);
  fs::remove("fifo");
  EXPECT_EQ(fchmod(fifo.get(), 0640), 0);
  EXPECT_EQ(status_of(fifo.get()).st_mode, S_IFIFO | 0640U);
  EXPECT_EQ(status_of(fifo.get()).st_nlink, 0U);
  EXPECT_EQ(read_all(fifo.get()), "through");
  EXPECT_EQ(wait_for(writer), 0);
}

// A file system may reuse the first file's inode number for the second, unless the first is held
// open.
TEST_F(FileCalls, AFifoIsNotTheOneThatHadItsName) {
  ASSERT_EQ(mkfifo("fifo", 0600), 0);
  const UniqueFd first = open_file("fifo", O_RDWR);
  write_all(first.get(), "old");
  fs::remove("fifo");
  ASSERT_EQ(mkfifo("fifo", 0600), 0);
  EXPECT_FALSE(wait_readable(open_file("fifo", O_RDWR).get(), {}));
}

// One of the new folders is likely to get the inode number of each old one.
TEST_F(FileCalls, AFolderIsNotOneThatWasRemovedOrReplaced) {
  for (const char* name : {"removed", "replaced", "replacement"})
    fs::create_directory(name);
  const UniqueFd removed = open_file("removed", O_PATH);
  const UniqueFd replaced = open_file("replaced", O_PATH);
  fs::remove("removed");
  fs::rename("replacement", "replaced");
  // More folders than kfdctl keeps open.
  for (int i = 0; i < 300; ++i) {
    const fs::path name = std::to_string(i);
    ASSERT_EQ(mkdir(name.c_str(), 0700), 0) << i;
    ASSERT_TRUE(UniqueFd(creat((name / "file").c_str(), 0600))) << i;
    fs::remove(name / "file");
    ASSERT_EQ(mkdir((name / "inner").c_str(), 0700), 0) << i;
  }
  EXPECT_LT(faccessat(removed.get(), "inner", F_OK, 0), 0);
  EXPECT_LT(faccessat(replaced.get(), "inner", F_OK, 0), 0);
}

TEST_F(FileCalls, AFileIsNotOneThatWasRemovedOrReplaced) {
  for (const char* name : {"removed", "replaced", "replacement"})
    write_file(name, "old");
  const std::array old{open_file("removed", O_PATH), open_file("replaced", O_PATH)};
  fs::remove("removed");
  fs::rename("replacement", "replaced");
  write_file("first", "new");
  write_file("second", "new");
  for (const UniqueFd& file : old) {
    [[maybe_unused]] const int may_fail =
        truncate(("/proc/self/fd/" + std::to_string(file.get())).c_str(), 0);
    EXPECT_EQ(status_of(file.get()).st_nlink, 0U);
  }
  EXPECT_EQ(read_file("first") + read_file("second") + read_file("replaced"), "newnewold");
}

TEST_F(FileCalls, AFileIsStillOneAfterItLosesAName) {
  write_file("first", "text");
  fs::create_hard_link("first", "second");
  const UniqueFd opened = open_file("first", O_RDWR);
  fs::remove("first");
  fs::create_hard_link("second", "third");
  const UniqueFd reopened = open_file("third", O_RDONLY);
  // Two mappings see each other's stores at once only if they share the guest's cache.
  const kfdkit::Mapping stored(4, PROT_READ | PROT_WRITE, MAP_SHARED, opened.get());
  const kfdkit::Mapping seen(4, PROT_READ, MAP_SHARED, reopened.get());
  EXPECT_EQ(*seen.data(), std::byte{'t'});
  *stored.data() = std::byte{'n'};
  EXPECT_EQ(*seen.data(), std::byte{'n'});
}

TEST_F(FileCalls, LinksNameTheSameFile) {
  write_file("file", "one");
  fs::create_hard_link("file", "hard");
  write_file("hard", "other");
  EXPECT_TRUE(fs::equivalent("file", "hard"));
  EXPECT_EQ(fs::hard_link_count("file"), 2);
  // A file system may give the second link the first one's inode number.
  for (const char* target : {"file", "hard"}) {
    fs::remove("soft");
    fs::create_symlink(target, "soft");
    EXPECT_EQ(fs::read_symlink("soft"), target);
    EXPECT_EQ(read_file("soft"), "other");
  }
}

TEST_F(FileCalls, ModesAndTimesAreKept) {
  const mode_t before = umask(002);
  const UniqueFd file = create("file", 0666);
  umask(before);
  const std::array<timespec, 2> times{{{1000, 1}, {2000, 123456789}}};
  ASSERT_EQ(futimens(file.get(), times.data()), 0);
  const struct stat status = status_of(file.get());
  EXPECT_EQ(status.st_mode, S_IFREG | 0664);
  EXPECT_EQ(status.st_uid, geteuid());
  EXPECT_EQ(status.st_mtim.tv_sec, 2000);
  EXPECT_EQ(status.st_mtim.tv_nsec, 123456789);
}

TEST_F(FileCalls, ExtendedAttributesAreKept) {
  write_file("file", "");
  if (setxattr("file", "user.key", "value", 5, 0) < 0 && errno == ENOTSUP)
    GTEST_SKIP() << "the host's file system has no extended attributes";
  std::string value(9, '\0');
  EXPECT_EQ(getxattr("file", "user.key", nullptr, 0), 5);
  value.resize(getxattr("file", "user.key", value.data(), value.size()));
  EXPECT_EQ(value, "value");
  EXPECT_EQ(removexattr("file", "user.key"), 0);
  EXPECT_LT(getxattr("file", "user.key", nullptr, 0), 0);
}

TEST_F(FileCalls, ALargeFolderIsListedWholeWhileItEmpties) {
  constexpr size_t kFiles = 500;
  for (size_t i = 0; i < kFiles; ++i)
    create((std::string(50, 'x') + std::to_string(i)).c_str());
  std::set<fs::path> seen;
  for (const fs::path& file : fs::directory_iterator(".")) {
    seen.insert(file);
    fs::remove(file);
  }
  EXPECT_EQ(seen.size(), kFiles);
}

TEST_F(FileCalls, AppendsOfSeveralProcessesStayWhole) {
  constexpr size_t kRecord = 1000;  // so that many cross a page
  constexpr size_t kRecords = 50;
  std::vector<pid_t> children;
  for (const char letter : {'a', 'b', 'c'}) {
    children.push_back(fork_and_run([letter] {
      const UniqueFd log = open_file("log", O_WRONLY | O_CREAT | O_APPEND);
      for (size_t i = 0; i < kRecords; ++i)
        write_all(log.get(), std::string(kRecord, letter));
    }));
  }
  for (const pid_t child : children)
    EXPECT_EQ(wait_for(child), 0);
  const std::string log = read_file("log");
  ASSERT_EQ(log.size(), children.size() * kRecords * kRecord);
  for (size_t at = 0; at < log.size(); at += kRecord)
    EXPECT_EQ(log.substr(at, kRecord), std::string(kRecord, log[at])) << at;
}

TEST_F(FileCalls, ARecordLockBelongsToItsProcessUntilAnyClose) {
  const UniqueFd file = create("file");
  ASSERT_EQ(lock(file, F_SETLK, F_WRLCK, 10, 10), 0);
  EXPECT_EQ(lock_elsewhere("file", 15), EAGAIN);
  EXPECT_EQ(lock_elsewhere("file", 20), 0);
  EXPECT_EQ(lock(create("file"), F_SETLK, F_WRLCK, 15, 1), 0);
  EXPECT_EQ(lock_elsewhere("file", 15), 0);
}

TEST_F(FileCalls, OtherLocksBelongToAnOpenFile) {
  UniqueFd first = create("file");
  const UniqueFd second = create("file");
  ASSERT_EQ(flock(first.get(), LOCK_EX), 0);
  ASSERT_EQ(lock(first, F_OFD_SETLK, F_WRLCK, 0, 1), 0);
  EXPECT_LT(flock(second.get(), LOCK_SH | LOCK_NB), 0);
  EXPECT_EQ(lock(second, F_OFD_SETLK, F_RDLCK, 0, 1), EAGAIN);
  first = {};
  EXPECT_EQ(flock(second.get(), LOCK_SH | LOCK_NB), 0);
  EXPECT_EQ(lock(second, F_OFD_SETLK, F_RDLCK, 0, 1), 0);
}

TEST_F(FileCalls, AWaitForALockEndsWithTheLockOrASignal) {
  const UniqueFd file = create("file");
  ASSERT_EQ(lock(file, F_SETLK, F_WRLCK, 0, 1), 0);
  const auto wait_for_lock = [](unsigned seconds) {
    return fork_and_run([seconds] {
      alarm(seconds);
      _exit(lock(create("file"), F_SETLKW, F_WRLCK, 0, 1));
    });
  };
  const pid_t patient = wait_for_lock(0);
  EXPECT_EQ(wait_for(wait_for_lock(1)), -SIGALRM);
  ASSERT_EQ(lock(file, F_SETLK, F_UNLCK, 0, 1), 0);
  EXPECT_EQ(wait_for(patient), 0);
}

TEST_F(FileCalls, AnAppendOutlastsAStoreToTheSamePage) {
  const UniqueFd file = create("file");
  const UniqueFd appender = open_file("file", O_WRONLY | O_APPEND);
  write_all(file.get(), "head");
  const kfdkit::Mapping mapping(4096, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  *mapping.data() = std::byte{'H'};
  write_all(appender.get(), "tail");
  EXPECT_EQ(mapping.data()[4], std::byte{'t'});
  ASSERT_EQ(msync(mapping.data(), 4096, MS_SYNC), 0);
  EXPECT_EQ(read_file("file"), "Headtail");
}

TEST_F(FileCalls, AppendsOutlastTheStoresOfAnotherThread) {
  for (const size_t start : {0, 2 << 20}) {  // both sides of the limit of PageCopies
    const std::string name = std::to_string(start);
    const UniqueFd file = create(name.c_str());
    const UniqueFd appender = open_file(name, O_WRONLY | O_APPEND);
    ASSERT_EQ(ftruncate(file.get(), start + 1), 0);
    const kfdkit::Mapping mapping(start + 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
    std::string appended;
    {
      const std::jthread other([&](const std::stop_token& stop) {
        // On one CPU, each wake-up interrupts an append.
        for (uint8_t count = 0; !stop.stop_requested(); usleep(20))
          mapping.data()[start] = std::byte{++count};
      });
      for (; appended.size() < 2400; appended += "appended")
        write_all(appender.get(), "appended");
    }
    ASSERT_EQ(msync(mapping.data(), start + 4096, MS_SYNC), 0);
    EXPECT_TRUE(read_file(name).substr(start + 1) == appended) << start;
  }
}

// Compares the file with a string in memory that gets the same operations.
TEST_F(FileCalls, MappingsWritesAndLocksAgreeInAnyOrder) {
  constexpr size_t kLargest = (1 << 20) + 5 * 4096;  // both sides of the limit of PageCopies
  std::mt19937 random(1);
  const UniqueFd file = create("file");
  const UniqueFd appender = open_file("file", O_WRONLY | O_APPEND);
  const kfdkit::Mapping mapping(2 * kLargest, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  std::string model;
  for (int step = 0; step < 1500; ++step) {
    const size_t offset = (random() % 2 ? 0 : kLargest - 10 * 4096) + random() % (8 * 4096);
    const std::string data(random() % 6000 + 1, "\0ab"[random() % 3]);
    const size_t inside = offset < model.size() ? std::min(data.size(), model.size() - offset) : 0;
    switch (random() % 8) {
      case 0:
        ASSERT_EQ(pwrite(file.get(), data.data(), data.size(), offset), data.size());
        model.resize(std::max(model.size(), offset + data.size()));
        model.replace(offset, data.size(), data);
        break;
      case 1:
        ASSERT_EQ(ftruncate(file.get(), offset), 0);
        model.resize(offset);
        break;
      case 2:
        write_all(appender.get(), data);
        model += data;
        break;
      case 3:
        ASSERT_EQ(flock(file.get(), random() % 2 ? LOCK_EX : LOCK_UN), 0);
        break;
      case 4:
        ASSERT_TRUE(read_at(file, offset, data.size()) ==
                    model.substr(std::min(offset, model.size()), inside))
            << step;
        break;
      case 5:
        ASSERT_TRUE(!inside || std::memcmp(mapping.data() + offset, &model[offset], inside) == 0)
            << step;
        break;
      default:
        std::memcpy(mapping.data() + offset, data.data(), inside);
        model.replace(std::min(offset, model.size()), inside, data, 0, inside);
    }
  }
  EXPECT_TRUE(read_file("file") == model);
}

}  // namespace
}  // namespace kfdctl
