// Id normalization and RSSI validation. tests/vectors checks parity with Python and Kotlin.

import Foundation

let missingRSSI = -127.0

private let separatedMACRegex = #/[0-9a-f]{1,2}(?:[-:][0-9a-f]{1,2}){5}/#
private let unseparatedMACRegex = #/[0-9a-f]{12}/#
private let beaconIDRegex =
  #/
  ibeacon: ([0-9a-f]{8}) -? ([0-9a-f]{4}) -? ([0-9a-f]{4}) -? ([0-9a-f]{4}) -? ([0-9a-f]{12})
  :0* ([0-9]+) :0* ([0-9]+)
  /#
private let placeholderIDs: Set = ["", "00:00:00:00:00:00", "02:00:00:00:00:00"]

/// Returns the normalized form of `rawID`, or nil if it is a placeholder.
func normalizeID(_ rawID: String) -> String? {
  // Unlike String, NSString lowercases the Greek final sigma as Python and Kotlin do.
  var id = NSString(string: rawID.trimmingCharacters(in: .whitespacesAndNewlines)).lowercased
  if let match = id.wholeMatch(of: beaconIDRegex)?.output {
    id = "ibeacon:\(match.1)-\(match.2)-\(match.3)-\(match.4)-\(match.5):\(match.6):\(match.7)"
  } else if id.wholeMatch(of: separatedMACRegex) != nil {
    id = id.split { ":-".contains($0) }.map { "0\($0)".suffix(2) }.joined(separator: ":")
  } else if id.wholeMatch(of: unseparatedMACRegex) != nil {
    id = (0..<6).map { id.dropFirst(2 * $0).prefix(2) }.joined(separator: ":")
  }
  return placeholderIDs.contains(id) ? nil : id
}

func parseBeaconUUID(from id: String) -> UUID? {
  guard id.wholeMatch(of: beaconIDRegex) != nil else { return nil }
  return UUID(uuidString: id.components(separatedBy: ":")[1])
}

/// Returns the maximum valid RSSI per normalized id. `isNormalized` bypasses the slow regexes.
func normalizeScan(
  _ scan: [String: Double], isNormalized: (String) -> Bool = { _ in false }
) -> [String: Double] {
  let readings = scan.filter { $0.value > missingRSSI && $0.value < 0 }.compactMap { rawID, rssi in
    (isNormalized(rawID) ? rawID : normalizeID(rawID)).map { ($0, rssi) }
  }
  return Dictionary(readings, uniquingKeysWith: max)
}
