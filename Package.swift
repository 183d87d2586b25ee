// swift-tools-version:6.0

import PackageDescription

// Apple's frameworks do not exist on Linux. Fakes allow all the code to be built and tested there.
#if os(Linux)
  let fakeFrameworks = ["CoreLocation", "CoreML", "CryptoKit", "SwiftUI"]
#else
  let fakeFrameworks: [String] = []
#endif

let package = Package(
  name: "hstsdk",
  platforms: [.iOS(.v16), .macOS(.v13)],
  products: [.library(name: "HSTSDK", targets: ["HSTSDK"])],
  targets: [
    .target(
      name: "HSTSDK", dependencies: fakeFrameworks.map { .target(name: $0) },
      path: "ios/Sources/HSTSDK"),
    .target(name: "Example", dependencies: ["HSTSDK"], path: "ios/Example"),
    .testTarget(name: "HSTSDKTests", dependencies: ["HSTSDK"], path: "ios/Tests/HSTSDKTests"),
  ] + fakeFrameworks.map { Target.target(name: $0, path: "ios/Fakes/\($0)") },
  swiftLanguageModes: [.v5]
)
