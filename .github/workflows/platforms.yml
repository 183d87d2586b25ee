# What .ci/run can't do on a plain Linux machine: Gradle, an Android emulator, and Apple's Core ML.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  fixtures:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: make fixtures
      - uses: actions/upload-artifact@v4
        with:
          name: fixtures
          path: build/fixtures
          if-no-files-found: error

  android:
    needs: fixtures
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        api-level: [23, 35]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: fixtures
          path: build/fixtures
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: "8.11.1"
      - name: Build the AAR and the sample
        run: gradle -p android :hstsdk:assembleRelease :hstsdk:publishToMavenLocal :sample:assembleDebug
      - uses: actions/upload-artifact@v4
        if: matrix.api-level == 35
        with:
          name: aar
          path: android/hstsdk/build/outputs/aar/hstsdk-release.aar
          if-no-files-found: error
      - name: Let the emulator use KVM
        run: sudo chown "$USER" /dev/kvm
      - name: Run the vectors and the exported model on an emulator
        uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: ${{ matrix.api-level }}
          arch: x86_64
          script: gradle -p android :hstsdk:connectedDebugAndroidTest

  apple:
    needs: fixtures
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: fixtures
          path: build/fixtures
      - name: Run the vectors and the exported model on Core ML
        run: swift test
      - name: Build the library and the example for iOS
        run: swift build -c release --triple arm64-apple-ios16.0 --sdk "$(xcrun --sdk iphoneos --show-sdk-path)"
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Run Python's Localizer on Core ML
        run: make setup && .venv/bin/pytest tests/export/test_coreml.py tests/inference/test_localizer.py
