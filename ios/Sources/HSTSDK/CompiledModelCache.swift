import CoreML
import Foundation

/// Compiles each .mlpackage once, and stores the .mlmodelc in the app's caches directory.
enum CompiledModelCache {
  static let directory = FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask)[0]
    .appendingPathComponent("org.hstsdk.models")
  private static let lock = NSLock()

  static func loadModel(package: URL, using load: (URL) throws -> MLModel) throws -> MLModel {
    let checksum = try verifyChecksum(ofPackage: package)
    // One directory per package name, so that an updated model evicts its predecessor.
    let entryURL = directory.appendingPathComponent(package.lastPathComponent + ".compiled")
    let modelURL = entryURL.appendingPathComponent(checksum + ".mlmodelc")
    let manager = FileManager.default
    return try lock.withLock {
      // Recompile if the system has partly purged the cached model or no longer accepts it.
      if manager.fileExists(atPath: modelURL.path), let model = try? load(modelURL) { return model }
      let temporaryURL = try MLModel.compileModel(at: package)
      if manager.fileExists(atPath: entryURL.path) { try manager.removeItem(at: entryURL) }
      try manager.createDirectory(at: entryURL, withIntermediateDirectories: true)
      try manager.moveItem(at: temporaryURL, to: modelURL)
      return try load(modelURL)
    }
  }
}
