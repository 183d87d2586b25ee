import HSTSDK
import XCTest

func readLines(_ file: URL) throws -> [String] {
  try String(contentsOf: file, encoding: .utf8).split(whereSeparator: \.isNewline).map(String.init)
}

func readRowsWithoutScanIDAndTimestamp(_ file: URL) throws -> [String] {
  try readLines(file).dropFirst().map { String($0.split(separator: ",", maxSplits: 2)[2]) }
}

final class SurveyRecorderTests: XCTestCase {
  private let scan = ["a": -70.0, "b": -50]

  private func makeRecorder(_ file: URL) throws -> SurveyRecorder {
    let recorder = SurveyRecorder(file: file, device: "=Phone,")
    recorder.place = try SurveyPlace(building: "Café \"Nord\", 3", floor: "1", x: 1.5, y: 2)
    return recorder
  }

  /// `make test-ios` then reads the recorded file in Python and trains a model on it.
  func testRecordsCampusInDecimalCommaLocale() throws {
    setlocale(LC_ALL, "de_DE.UTF-8")
    defer { setlocale(LC_ALL, "C") }
    XCTAssertEqual(String(cString: localeconv().pointee.decimal_point), ",", "requires de_DE.UTF-8")

    let file = repositoryURL.appendingPathComponent("build/ios/recorded.csv")
    try? FileManager.default.removeItem(at: file)
    let cases = try CampusCase.loadAll()
    for testCase in cases {
      let recorder = SurveyRecorder(file: file)
      recorder.place = try testCase.place.makePlace()
      XCTAssertTrue(try recorder.record(testCase.scan))
    }
    XCTAssertEqual(try readLines(file).count, 1 + cases.map(\.scan.count).reduce(0, +))
  }

  func testRecordsOnlyValidReadingsWhilePlaceIsSet() throws {
    let recorder = try makeRecorder(makeTemporaryURL("new/survey.csv"))
    XCTAssertFalse(try recorder.record(["a": 0, "02:00:00:00:00:00": -40, "b": .nan, "d\ne": -40]))
    XCTAssertTrue(try recorder.record(["a:b:c:1:2:3": -70, "0A0B0C010203": -60, "=A": -50]))
    recorder.place = nil
    XCTAssertFalse(try recorder.record(scan))
    let rowSuffixes = try readRowsWithoutScanIDAndTimestamp(recorder.file).map {
      $0.components(separatedBy: "1.5,2,")[1]
    }
    XCTAssertEqual(rowSuffixes, ["'=a,-50,Phone", "0a:0b:0c:01:02:03,-60,Phone"])
  }

  func testTruncationAtAnyOffsetLosesOnlyTheIncompleteScan() throws {
    let file = try makeTemporaryURL("survey.csv")
    for _ in 1...2 { try makeRecorder(file).record(scan) }
    let (intactBytes, header) = (try Data(contentsOf: file), try readLines(file)[0])
    let expectedRows = try readRowsWithoutScanIDAndTimestamp(file)
    for size in 0...intactBytes.count {
      // After a power failure, the unwritten end of a file can read as zeros.
      for zeroCount in [0, 30] {
        let truncatedBytes = intactBytes.prefix(size) + Data(count: zeroCount)
        try truncatedBytes.write(to: file)
        try makeRecorder(file).record(scan)
        let actualRows = try readRowsWithoutScanIDAndTimestamp(file)
        XCTAssertEqual(try readLines(file)[0], header)
        XCTAssertEqual(actualRows.suffix(2), expectedRows.prefix(2))
        XCTAssertGreaterThanOrEqual(
          actualRows.count - 2, truncatedBytes.filter { $0 == 10 }.count - 1)
        for (actual, expected) in zip(actualRows.dropLast(2), expectedRows) {
          XCTAssertTrue(
            expected.hasPrefix(actual) && actual.count >= expected.count - "Phone".count, actual)
        }
      }
    }
  }

  func testAppendsToSurveyWithBOMAndCRLF() throws {
    let file = try makeTemporaryURL("survey.csv")
    try makeRecorder(file).record(scan)
    let expectedRows = try readRowsWithoutScanIDAndTimestamp(file)
    try Data(("\u{FEFF}" + readLines(file).joined(separator: "\r\n")).utf8).write(to: file)
    try makeRecorder(file).record(scan)
    XCTAssertEqual(try readRowsWithoutScanIDAndTimestamp(file), expectedRows + expectedRows)
  }

  func testRejectsOtherFormatWithoutModifyingTheFile() throws {
    let file = try makeTemporaryURL("other")
    for content in ["x,y,ap1\n0,0,-50", "scans", String(repeating: "\0", count: 100) + "binary"] {
      try Data(content.utf8).write(to: file)
      assertThrows(SurveyError.notASurvey(file: file.path)) { try makeRecorder(file).record(scan) }
      XCTAssertEqual(try Data(contentsOf: file), Data(content.utf8))
    }
  }
}
